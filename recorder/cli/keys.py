"""The command for the signing key."""

import json

import click

from recorder.cli.shared import say, warn


@click.command()
@click.option("--new", is_flag=True, help="Make a new key. The earlier one is kept, and stays trusted.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def key(new: bool, as_json: bool) -> None:
    """Print your public key and its fingerprint, to give to those who check your evidence.

    \b
      recorder key > sender.pem
      recorder key --new
    """
    from recorder.store.keys import fingerprint, key_path, new_key, public_pem, user_key

    signing_key = new_key() if new else user_key()
    public = signing_key.public
    if as_json:
        say(json.dumps({"fingerprint": fingerprint(public), "public_key": public_pem(public)}))
    else:
        say(f"Fingerprint: {fingerprint(public)}\n{public_pem(public).strip()}")
        warn(f"The private key is {key_path()}. Back it up, and never share it.")
