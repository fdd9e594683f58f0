"""The user's signing key: ECDSA P-384, which WACZ readers can also check."""

import base64
import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from recorder.model.base import sha256
from recorder.model.errors import StorageError
from recorder.model.home import user_folder
from recorder.store.files import sync_file, sync_folder
from recorder.store.notices import notify

_HALF = 48
_FINGERPRINT = re.compile(rb"(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])")


class SigningKey:
    def __init__(self, key: ec.EllipticCurvePrivateKey) -> None:
        self._key = key
        self.public = encode_public(key.public_key())

    def sign(self, message: bytes) -> str:
        return self.sign_digest(hashlib.sha256(message).digest())

    def sign_digest(self, digest: bytes) -> str:
        """Signs the message that has this SHA-256."""
        r, s = utils.decode_dss_signature(self._key.sign(digest, ec.ECDSA(utils.Prehashed(hashes.SHA256()))))
        return base64.b64encode(r.to_bytes(_HALF) + s.to_bytes(_HALF)).decode()


def throwaway_key() -> SigningKey:
    """For an archive that ends with the process. It is stored nowhere."""
    return SigningKey(ec.generate_private_key(ec.SECP384R1()))


def key_path() -> Path:
    return Path(os.environ.get("RECORDER_KEY") or user_folder() / "signing-key.pem")


def trusted_folder() -> Path:
    return user_folder() / "trusted"


def user_key(archive: Path | None = None) -> SigningKey:
    """The user's key. The default one is made on first use, and announced."""
    path = key_path()
    if archive and path.resolve().is_relative_to(archive.resolve()):
        raise StorageError(f"The signing key {path} must be kept outside the archive. Set RECORDER_KEY.")
    with _reporting(path):
        if not path.exists():
            if os.environ.get("RECORDER_KEY"):
                raise StorageError(
                    f"RECORDER_KEY names the signing key {path}, which does not exist. Correct the path, "
                    "restore the key, or make a new one there with `recorder key --new`."
                )
            _create(path)
        return _load(path)


def new_key() -> SigningKey:
    """Makes a new key. An earlier one is kept beside it, and stays trusted."""
    from filelock import FileLock

    path = key_path()
    with _reporting(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{path.name}.lock")):
            if path.exists():
                _retire(path)
            _create(path)
            return _load(path)


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Cannot use the signing key {path}: {error.strerror}. Set RECORDER_KEY."
        ) from None


def _load(path: Path) -> SigningKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey) or key.curve.name != "secp384r1":
        raise StorageError(f"{path} is not an unencrypted ECDSA P-384 private key in PEM form.")
    return SigningKey(key)


def _create(path: Path) -> None:
    key = ec.generate_private_key(ec.SECP384R1())
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    if _write_once(path, pem):
        notify(
            f"Made a new signing key, {path}, with the fingerprint {fingerprint(SigningKey(key).public)}. "
            "Back it up, and never share it."
        )


def _retire(path: Path) -> None:
    """Moves the key to a name of its own, and puts its public half in the trusted folder."""
    public, private = _load(path).public, path.read_bytes()
    name = f"{path.stem}-{fingerprint(public).removeprefix('sha256:')[:16]}"
    kept, trusted = path.with_name(name + path.suffix), trusted_folder() / f"{name}.pub"
    for file, content in ((kept, private), (trusted, public_pem(public).encode())):
        if not _write_once(file, content) and file.read_bytes() != content:
            raise StorageError(f"Cannot keep the earlier key, because {file} is in the way. Move that file.")
    path.unlink()
    notify(f"The earlier key is kept as {kept}, and stays trusted through {trusted}.")


def _write_once(path: Path, content: bytes) -> bool:
    """Writes a file that only the user can read. Returns False if there is one already."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".") as draft:
        draft.write(content)
        sync_file(draft.file)
        try:
            os.link(draft.name, path)  # unlike a rename, it never replaces another process's new key
        except FileExistsError:
            return False
    sync_folder(path.parent)
    return True


def encode_public(key: ec.EllipticCurvePublicKey) -> str:
    der = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return base64.b64encode(der).decode()


def fingerprint(public: str) -> str:
    return f"sha256:{sha256(base64.b64decode(public))}"


@cache
def _decode_public(public: str) -> object:
    return serialization.load_der_public_key(base64.b64decode(public, validate=True))


def signed_by(public: str, signature: str, message: bytes) -> bool:
    """Takes the signature as r and s side by side, or in DER as some other tools write it."""
    try:
        key, raw = _decode_public(public), base64.b64decode(signature, validate=True)
        if not isinstance(key, ec.EllipticCurvePublicKey) or base64.b64encode(raw).decode() != signature:
            return False
        half = (key.key_size + 7) // 8
        if len(raw) == 2 * half:
            raw = utils.encode_dss_signature(int.from_bytes(raw[:half]), int.from_bytes(raw[half:]))
        key.verify(raw, message, ec.ECDSA(hashes.SHA256()))
    except (InvalidSignature, UnsupportedAlgorithm, ValueError):
        return False
    return True


def public_pem(public: str) -> str:
    lines = (public[start : start + 64] for start in range(0, len(public), 64))
    return "\n".join(["-----BEGIN PUBLIC KEY-----", *lines, "-----END PUBLIC KEY-----", ""])


def fingerprint_in(pem: bytes) -> str | None:
    """The fingerprint of a public key in PEM form, or None if this is not one."""
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        return None
    return fingerprint(encode_public(key)) if isinstance(key, ec.EllipticCurvePublicKey) else None


def own_fingerprints() -> set[str]:
    """The fingerprint of the user's key, if they have one. It never makes a key."""
    if os.environ.get("RECORDER_KEY") or key_path().is_file():
        return {fingerprint(user_key().public)}
    return set()


def trusted_fingerprints() -> set[str]:
    """The keys that `verify` trusts unless told otherwise: the user's own and those in the trusted folder."""
    folder = trusted_folder()
    try:
        files = sorted(folder.iterdir()) if folder.exists() else []
        # Hidden files, such as .DS_Store, are the system's.
        kept = {_trusted_fingerprint(file) for file in files if not file.name.startswith(".")}
    except OSError as error:
        raise StorageError(
            f"Cannot read {error.filename}, where trusted keys are kept: {error.strerror}."
        ) from None
    return own_fingerprints() | kept


def _trusted_fingerprint(file: Path) -> str:
    # PowerShell's `>` writes UTF-16, which is ASCII once its zero bytes and its byte order mark are gone.
    content = file.read_bytes().translate(None, b"\0\xfe\xff")
    if content.count(b"-----BEGIN") <= 1:
        if found := fingerprint_in(content):
            return found
        if len(digests := set(_FINGERPRINT.findall(content.lower()))) == 1:
            return f"sha256:{digests.pop().decode()}"
    raise StorageError(
        f"{file} must hold one public key or one fingerprint, as `recorder key` prints them. "
        "Correct it, or move it out of the trusted folder."
    )
