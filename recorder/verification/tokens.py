"""Checks an RFC 3161 timestamp token offline, by the rules of `openssl ts -verify`.

asn1crypto parses it, since real authorities' tokens are not all strict DER. cryptography checks the
signature and the certificate path.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, ClassVar, NamedTuple

from asn1crypto import cms, core, tsp
from asn1crypto import x509 as asn1_x509
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.verification import Criticality, ExtensionPolicy, PolicyBuilder, VerificationError
from cryptography.x509.verification import Store as TrustStore

from recorder.model.errors import TimestampError

_HASHES: dict[str, type[hashes.HashAlgorithm]] = {
    "sha1": hashes.SHA1,
    "sha224": hashes.SHA224,
    "sha256": hashes.SHA256,
    "sha384": hashes.SHA384,
    "sha512": hashes.SHA512,
}
# Both libraries parse lazily, and raise any of these when they come upon malformed bytes.
_MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
    UnsupportedAlgorithm,
    x509.InvalidVersion,
    x509.DuplicateExtension,
    x509.UnsupportedGeneralNameType,
)


class UnreadableTokenError(TimestampError):
    """The token is malformed, or uses an algorithm that is not supported."""


class VerifiedToken(NamedTuple):
    time: datetime
    authority: str
    nonce: int | None
    leads_to_root: bool


class _TimeStampResponse(core.Sequence):  # type: ignore[misc]
    """asn1crypto's own requires the token, which a refusal lacks."""

    _fields: ClassVar = [
        ("status", tsp.PKIStatusInfo),
        ("time_stamp_token", cms.ContentInfo, {"optional": True}),
    ]


def check_token(
    response: bytes, message: bytes, roots: Sequence[x509.Certificate] = (), beside: str | None = None
) -> VerifiedToken:
    """Raises TimestampError unless the token is for `message`, and signed by the certificate that it names.

    `response` is the authority's whole answer. `beside` holds more certificates in PEM form. Neither they
    nor the token's own are ever trusted: only `roots` are.
    """
    with _parsing():
        signed_data = _signed_data(response)
        statement = signed_data["encap_content_info"]["content"].parsed
        _check_statement(statement, message)
        certificates = [
            choice.chosen for choice in signed_data["certificates"] if choice.name == "certificate"
        ]
        if beside:
            certificates += map(_as_asn1, x509.load_pem_x509_certificates(beside.encode()))
        signer_info = signed_data["signer_infos"][0]
        signer = _signer(signer_info, certificates)
        _check_signature(signed_data, signer)
        _check_purpose(signer)
        _check_authority_name(statement, signer)
        first_id, *other_ids = _certificate_ids(signer_info)
        _require(_identifies(first_id, signer), "its signature is bound to another certificate")
        time = statement["gen_time"].native
        _require(isinstance(time, datetime) and time.tzinfo is not None, "its time has no time zone")
        path = _path_to_root(signer, certificates, roots, time)
        is_bound = all(any(_identifies(named, link) for link in path) for named in other_ids)
        return VerifiedToken(
            time=time,
            authority=_as_x509(signer).subject.rfc4514_string(),
            nonce=statement["nonce"].native,
            leads_to_root=bool(path) and is_bound,
        )


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except _MALFORMED as error:
        cause = str(error).partition("\n")[0]
        raise UnreadableTokenError(f"the token cannot be read ({cause})") from None


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise TimestampError(f"the token is not valid ({problem})")


def _as_x509(certificate: Any) -> x509.Certificate:
    return x509.load_der_x509_certificate(certificate.dump())


def _as_asn1(certificate: x509.Certificate) -> Any:
    return asn1_x509.Certificate.load(certificate.public_bytes(Encoding.DER))


def _hash(algorithm: Any) -> hashes.HashAlgorithm:
    name = algorithm["algorithm"].native
    if name not in _HASHES:
        raise UnreadableTokenError(f"the token uses the hash {name}, which is not supported")
    return _HASHES[name]()


def _digest(algorithm: Any, data: bytes) -> bytes:
    return hashlib.new(_hash(algorithm).name, data).digest()


def _signed_data(response: bytes) -> Any:
    parsed = _TimeStampResponse.load(response)
    status = parsed["status"].native
    if status["status"] not in ("granted", "granted_with_mods"):
        reasons = [*(status["status_string"] or ()), *map(str, status["fail_info"] or ())]
        raise TimestampError(f"the request was refused ({'; '.join(reasons) or status['status']})")
    token = parsed["time_stamp_token"]
    _require(token["content_type"].native == "signed_data", "it is not signed")
    signed_data = token["content"]
    _require(signed_data["encap_content_info"]["content_type"].native == "tst_info", "it is no timestamp")
    _require(len(signed_data["signer_infos"]) == 1, "it must have exactly one signer")
    # No signature covers these parts, and asn1crypto would let an empty number or an unfinished OID pass.
    _ = signed_data["signer_infos"].native
    algorithm = signed_data["signer_infos"][0]["signature_algorithm"]["algorithm"]
    if not parsed["status"]["status"].contents or algorithm.contents[-1] & 0x80:
        raise UnreadableTokenError("the token cannot be read (it is not well-formed ASN.1)")
    return signed_data


def _check_statement(statement: Any, message: bytes) -> None:
    _require(statement["version"].native == "v1", "it is of an unknown version")
    imprint = statement["message_imprint"]
    _require(
        imprint["hashed_message"].native == _digest(imprint["hash_algorithm"], message),
        "it is for other data",
    )


def _signer(signer_info: Any, certificates: list[Any]) -> Any:
    _require(signer_info["sid"].name == "issuer_and_serial_number", "it does not name its signer's issuer")
    issuer, serial_number = signer_info["sid"].chosen["issuer"], signer_info["sid"].chosen["serial_number"]
    for certificate in certificates:
        if certificate.serial_number == serial_number.native and certificate.issuer == issuer:
            return certificate
    raise TimestampError("the token is not valid (its signer's certificate is not with it)")


def _attribute(signer_info: Any, name: str) -> Any:
    """The value of a signed attribute, or None. RFC 5652 allows each of ours only once."""
    attributes = [found for found in signer_info["signed_attrs"] if found["type"].native == name]
    values = [value for attribute in attributes for value in attribute["values"]]
    _require(len(values) <= 1, f"it states its {name.replace('_', ' ')} twice")
    return values[0] if values else None


def _check_signature(signed_data: Any, signer: Any) -> None:
    signer_info = signed_data["signer_infos"][0]
    algorithm = signer_info["digest_algorithm"]
    hashing = _hash(algorithm)
    announced = [_hash(listed).name for listed in signed_data["digest_algorithms"]]
    _require(hashing.name in announced, "it is signed with another hash than it announces")
    content_type, digest = _attribute(signer_info, "content_type"), _attribute(signer_info, "message_digest")
    _require(
        content_type is not None and content_type.native == "tst_info", "its signature is for no timestamp"
    )
    content = bytes(signed_data["encap_content_info"]["content"])
    _require(digest is not None and digest.native == _digest(algorithm, content), "its content was changed")
    # The attributes are signed as a SET, in place of the tag that they have in the token (RFC 5652, 5.4).
    attributes = b"\x31" + signer_info["signed_attrs"].dump()[1:]
    key, signature = _as_x509(signer).public_key(), signer_info["signature"].native
    try:
        if isinstance(key, ec.EllipticCurvePublicKey):
            key.verify(signature, attributes, ec.ECDSA(hashing))
        elif not isinstance(key, rsa.RSAPublicKey):
            raise UnreadableTokenError("the token's key is neither RSA nor ECDSA")
        elif signer_info["signature_algorithm"]["algorithm"].native == "rsassa_pss":
            key.verify(signature, attributes, padding.PSS(padding.MGF1(hashing), padding.PSS.AUTO), hashing)
        else:
            key.verify(signature, attributes, padding.PKCS1v15(), hashing)
    except InvalidSignature:
        raise TimestampError("the token is not valid (its signature does not check out)") from None


def _check_purpose(signer: Any) -> None:
    """RFC 3161, 2.3: the key is reserved for timestamps."""
    purposes, usage = signer.extended_key_usage_value, signer.key_usage_value
    is_reserved = purposes is not None and purposes.native == ["time_stamping"]
    _require(
        is_reserved and "extended_key_usage" in signer.critical_extensions,
        "its certificate is not reserved for timestamps",
    )
    if usage is not None:
        only_signs = usage.native and usage.native <= {"digital_signature", "non_repudiation"}
        _require(only_signs, "its certificate's key is not for signing alone")


def _check_authority_name(statement: Any, signer: Any) -> None:
    name = statement["tsa"]
    if isinstance(name, core.Void):
        return
    is_subject = name.name == "directory_name" and name.chosen == signer.subject
    is_alias = any(name.dump() == alias.dump() for alias in signer.subject_alt_name_value or ())
    _require(is_subject or is_alias, "it names another authority than its signer")


def _certificate_ids(signer_info: Any) -> list[Any]:
    """The certificates that the signature is bound to (RFC 2634 and RFC 5035), the signer's first."""
    binding = _attribute(signer_info, "signing_certificate_v2")
    if binding is None:
        binding = _attribute(signer_info, "signing_certificate")
    _require(binding is not None and len(binding["certs"]), "its signature is bound to no certificate")
    return list(binding["certs"])


def _identifies(certificate_id: Any, certificate: Any) -> bool:
    if isinstance(certificate_id, tsp.ESSCertIDv2):
        digest = _digest(certificate_id["hash_algorithm"], certificate.dump())
    else:
        digest = certificate.sha1
    if certificate_id["cert_hash"].native != digest:
        return False
    issuer_serial = certificate_id["issuer_serial"]
    if isinstance(issuer_serial, core.Void):
        return True
    issuers = [name.chosen for name in issuer_serial["issuer"] if name.name == "directory_name"]
    return (
        issuers == [certificate.issuer] and issuer_serial["serial_number"].native == certificate.serial_number
    )


def _path_to_root(
    signer: Any, offered: list[Any], named: Sequence[x509.Certificate], time: datetime
) -> list[Any]:
    """The certificates from the signer's to a named root, all valid at `time`. Empty if there are none.

    A named certificate that another issued is no root, but may be a link.
    """
    roots = [certificate for certificate in named if certificate.issuer == certificate.subject]
    if not roots:
        return []
    links = [*map(_as_x509, offered), *named]
    # The default policies are those for web clients. Path length and name constraints apply under any policy.
    issuer_policy = (
        ExtensionPolicy.permit_all()
        .require_present(x509.BasicConstraints, Criticality.AGNOSTIC, None)
        .may_be_present(x509.KeyUsage, Criticality.AGNOSTIC, _require_certificate_signing)
    )
    policy = PolicyBuilder().store(TrustStore(roots)).time(time)
    policy = policy.extension_policies(ca_policy=issuer_policy, ee_policy=ExtensionPolicy.permit_all())
    try:
        path = policy.build_client_verifier().verify(_as_x509(signer), links).chain
    except VerificationError:
        return []
    return [_as_asn1(certificate) for certificate in path]


def _require_certificate_signing(_policy: object, _issuer: object, usage: x509.KeyUsage | None) -> None:
    if usage is not None and not usage.key_cert_sign:
        raise ValueError("the issuer's key may not sign certificates")
