"""Notices when a new key takes over an archive, as happens when the earlier key was lost or not found."""

from datetime import datetime, timedelta

from recorder.store.files import Folder
from recorder.store.index import Index
from recorder.store.keys import SigningKey, fingerprint, key_path, trusted_fingerprints, trusted_folder
from recorder.store.notices import notify

# A key counts as new to an archive if it was made after the last commit, or this shortly before it.
_NEW_KEY_AGE = timedelta(days=1)


def note_change_of_signer(folder: Folder, index: Index, key: SigningKey) -> None:
    """Call it before each commit. It speaks once, before a new key's first commit among strangers' ones."""
    ours = fingerprint(key.public)
    latest = "SELECT signer, sealed_at FROM commits WHERE signer IS NOT NULL ORDER BY number DESC LIMIT 1"
    rows = index.query(latest)
    if not rows or rows[0]["signer"] == ours:
        return
    new_since = datetime.fromisoformat(rows[0]["sealed_at"]) - _NEW_KEY_AGE
    if key_path().stat().st_mtime < new_since.timestamp():
        return
    if index.value("SELECT 1 FROM commits WHERE signer = ? ORDER BY number DESC LIMIT 1", ours):
        return
    signers = {row["signer"] for row in index.query("SELECT DISTINCT signer FROM commits") if row["signer"]}
    if strangers := signers - trusted_fingerprints():
        notify(
            f"Note: your signing key {key_path()} is new, and the earlier commits in {folder.path} were "
            f"signed by another key: {', '.join(sorted(strangers))}. If that key is yours, restore it or "
            f"name it in RECORDER_KEY. If it is a colleague's, put its public half in {trusted_folder()}."
        )
