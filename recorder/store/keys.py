"""The user's signing key: ECDSA P-384, which WACZ readers can also check."""

import base64
import os
import tempfile
from functools import cache
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from recorder.model.base import sha256
from recorder.model.errors import StorageError
from recorder.model.home import user_folder

_HALF = 48


class SigningKey:
    def __init__(self, key: ec.EllipticCurvePrivateKey) -> None:
        self._key = key
        self.public = encode_public(key.public_key())

    def sign(self, message: bytes) -> str:
        r, s = utils.decode_dss_signature(self._key.sign(message, ec.ECDSA(hashes.SHA256())))
        return base64.b64encode(r.to_bytes(_HALF) + s.to_bytes(_HALF)).decode()


def key_path() -> Path:
    return Path(os.environ.get("RECORDER_KEY") or user_folder() / "signing-key.pem")


def user_key(archive: Path | None = None) -> SigningKey:
    """Made on first use."""
    path = key_path()
    if archive and path.resolve().is_relative_to(archive.resolve()):
        raise StorageError(f"The signing key {path} must be kept outside the archive. Set RECORDER_KEY.")
    try:
        if not path.exists():
            _create(path)
        key = serialization.load_pem_private_key(path.read_bytes(), None)
    except OSError as error:
        raise StorageError(
            f"Cannot use the signing key {path}: {error.strerror}. Set RECORDER_KEY."
        ) from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey) or key.curve.name != "secp384r1":
        raise StorageError(f"{path} is not an unencrypted ECDSA P-384 private key in PEM form.")
    return SigningKey(key)


def _create(path: Path) -> None:
    pem = ec.generate_private_key(ec.SECP384R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:  # readable by the user alone
        draft.write(pem)
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)  # unlike a rename, it never replaces another process's new key
        except FileExistsError:
            return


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
    """None if this is not a public key in PEM form."""
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        return None
    return fingerprint(encode_public(key)) if isinstance(key, ec.EllipticCurvePublicKey) else None


def own_fingerprints() -> set[str]:
    """The user's, if they have a key. None is made."""
    return {fingerprint(user_key().public)} if key_path().is_file() else set()
