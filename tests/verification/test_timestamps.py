"""Timestamp tokens, good and bad. `openssl ts -verify` is the second opinion on every one."""

import base64
import hashlib
import json
import random
import subprocess
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from asn1crypto import cms, core, tsp
from asn1crypto import x509 as asn1_x509
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from helpers import FEE, FETCH, make_authority, openssl, run, timestamp_authority
from loopback import Reply, Site

from recorder import TimestampError, verify
from recorder.model.records import Draft
from recorder.store.keys import user_key
from recorder.verification.tokens import UnreadableTokenError, check_token

MESSAGE = b"sha256:0123"
TIME = datetime(2024, 6, 1, 12, tzinfo=UTC)
STAMPING = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.TIME_STAMPING])
FOR_SERVERS = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
FOR_BOTH = x509.ExtendedKeyUsage([*STAMPING, *FOR_SERVERS])
UNKNOWN = x509.UnrecognizedExtension(x509.ObjectIdentifier("2.999.1"), b"\5\0")


def usage(*allowed):
    names = (
        "digital_signature content_commitment key_encipherment data_encipherment key_agreement "
        "key_cert_sign crl_sign encipher_only decipher_only"
    )
    return x509.KeyUsage(**{name: name in allowed for name in names.split()})


def named(name):
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


class Certificate:
    """`days` are counted from TIME. Each extension is a pair: its value, and whether it is critical."""

    def __init__(self, name, issuer, extensions, days=(-10, 10), key=None, serial=None):
        self.name, self.key = named(name), key or ec.generate_private_key(ec.SECP256R1())
        issuer = issuer or self
        start, end = (TIME + timedelta(days=offset) for offset in days)
        serial = serial or x509.random_serial_number()
        builder = x509.CertificateBuilder(issuer.name, self.name, self.key.public_key(), serial, start, end)
        for extension, is_critical in extensions:
            builder = builder.add_extension(extension, is_critical)
        self.x509 = builder.sign(issuer.key, hashes.SHA256())
        self.der, self.pem = self.x509.public_bytes(Encoding.DER), self.x509.public_bytes(Encoding.PEM)


def ca(name, issuer=None, is_ca=True, depth=None, may="key_cert_sign", more=(), **options):
    extensions = [(x509.BasicConstraints(is_ca, depth), True), (usage(may), True), *more]
    return Certificate(name, issuer, extensions, **options)


def clock(issuer, extensions=((STAMPING, True),), **options):
    return Certificate("Clock", issuer, extensions, **options)


def token(signer, *others, **changes):
    """An authority's response, which holds the certificates in the order given."""
    parts = {
        "message": MESSAGE,
        "hash": "sha256",
        "status": "granted",
        "version": "v1",
        "nonce": 7,
        "tsa": None,
        "signed_type": "tst_info",
        "binding": "signing_certificate_v2",
        "bound": [signer],
        "key": signer.key,
        "enclosed": [signer, *others],
        "signers": 1,
        **changes,
    }
    algorithm = {"algorithm": parts["hash"]}
    digest = parts.get("imprint") or hashlib.new(parts["hash"], parts["message"]).digest()
    statement = tsp.TSTInfo(
        {
            "version": parts["version"],
            "policy": "2.999.2",
            "message_imprint": {"hash_algorithm": algorithm, "hashed_message": digest},
            "serial_number": 1,
            "gen_time": TIME,
            "nonce": parts["nonce"],
            "tsa": parts["tsa"]
            and {"directory_name": asn1_x509.Name.load(named(parts["tsa"]).public_bytes())},
        }
    ).dump()
    attributes = [
        {"type": "content_type", "values": [parts["signed_type"]]},
        {"type": "message_digest", "values": [hashlib.new(parts["hash"], statement).digest()]},
    ]
    if parts["binding"]:
        hashing = hashlib.sha1 if parts["binding"] == "signing_certificate" else hashlib.sha256
        ids = [{"cert_hash": hashing(certificate.der).digest()} for certificate in parts["bound"]]
        attributes.append({"type": parts["binding"], "values": [{"certs": ids}]})
    signed = cms.CMSAttributes(attributes)
    hashing, is_rsa = getattr(hashes, parts["hash"].upper())(), isinstance(parts["key"], rsa.RSAPrivateKey)
    scheme = (padding.PKCS1v15(), hashing) if is_rsa else (ec.ECDSA(hashing),)
    parsed = asn1_x509.Certificate.load(signer.der)
    signer_info = {
        "version": "v1",
        "sid": {"issuer_and_serial_number": {"issuer": parsed.issuer, "serial_number": parsed.serial_number}},
        "digest_algorithm": algorithm,
        "signed_attrs": signed,
        "signature_algorithm": {"algorithm": "rsassa_pkcs1v15" if is_rsa else f"{parts['hash']}_ecdsa"},
        "signature": parts["key"].sign(signed.dump(), *scheme),
    }
    ders = [certificate.der for certificate in parts["enclosed"]]
    content = {
        "version": "v3",
        "digest_algorithms": [algorithm],
        "encap_content_info": {"content_type": "tst_info", "content": core.ParsableOctetString(statement)},
        "certificates": [asn1_x509.Certificate.load(der) for der in ders],
        "signer_infos": [signer_info] * parts["signers"],
    }
    response = tsp.TimeStampResp(
        {
            "status": {"status": parts["status"]},
            "time_stamp_token": {"content_type": "signed_data", "content": content},
        }
    ).dump()
    assert b"".join(sorted(ders)) in response
    return response.replace(b"".join(sorted(ders)), b"".join(ders))


ROOT = ca("Root")
ISSUER = ca("Issuer", ROOT)
CLOCK = clock(ISSUER)
RSA_CLOCK = clock(ISSUER, key=rsa.generate_private_key(65537, 2048))
HOMEMADE = clock(None)
FALSE_ROOT = ca("Root")
TWIN = clock(ISSUER, key=CLOCK.key, serial=CLOCK.x509.serial_number, days=(-9, 9))
SHALLOW_ROOT, OLD_ROOT = ca("Shallow", depth=0), ca("Old", days=(-20, -10))


def under(issuer, *links):
    return token(clock(issuer), issuer, *links)


def in_order(reverse):
    return token(CLOCK, enclosed=sorted([CLOCK, ISSUER, ROOT], key=lambda link: link.der, reverse=reverse))


# Each is a token, and the certificates that the user names.
GOOD = {
    "ECDSA": (token(CLOCK, ISSUER), [ROOT]),
    "RSA": (token(RSA_CLOCK, ISSUER), [ROOT]),
    "SHA-512": (token(CLOCK, ISSUER, hash="sha512"), [ROOT]),
    "straight from the root": (token(clock(ROOT)), [ROOT]),
    "two issuers": (under(ca("Second", ISSUER), ISSUER), [ROOT]),
    "certificates in DER order": (in_order(reverse=False), [ROOT]),
    "certificates out of DER order": (in_order(reverse=True), [ROOT]),
    "a stranger's certificate enclosed": (token(CLOCK, HOMEMADE, ISSUER), [ROOT]),
    "the issuer named beside the root": (token(CLOCK), [ISSUER, ROOT]),
    "one root among several": (token(CLOCK, ISSUER), [ca("Other"), ROOT]),
    "homemade, and named as the root": (token(HOMEMADE), [HOMEMADE]),
    "granted with changes": (token(CLOCK, ISSUER, status="granted_with_mods"), [ROOT]),
    "the older binding": (token(CLOCK, ISSUER, binding="signing_certificate"), [ROOT]),
    "bound to its whole path": (token(CLOCK, ISSUER, bound=[CLOCK, ISSUER, ROOT]), [ROOT]),
    "names its authority": (token(CLOCK, ISSUER, tsa="Clock"), [ROOT]),
    "an issuer for timestamps only": (under(ca("Issuer", ROOT, more=[(STAMPING, False)])), [ROOT]),
    "a key for non-repudiation": (
        token(clock(ROOT, [(STAMPING, True), (usage("content_commitment"), True)])),
        [ROOT],
    ),
}
BAD = {
    "another root": (token(CLOCK, ISSUER), [ca("Other")]),
    "another root, its own enclosed": (token(CLOCK, ISSUER, ROOT), [ca("Other")]),
    "homemade": (token(HOMEMADE), [ROOT]),
    "homemade, the real root enclosed": (token(HOMEMADE, ROOT), [ROOT]),
    "a false root of the same name": (token(clock(FALSE_ROOT), FALSE_ROOT), [ROOT]),
    "no issuer": (token(CLOCK), [ROOT]),
    "only the issuer named": (token(CLOCK, ISSUER), [ISSUER]),
    "only the signer named": (token(CLOCK, ISSUER), [CLOCK]),
    "no certificates": (token(CLOCK, enclosed=[]), [ROOT]),
    "signer expired by then": (token(clock(ROOT, days=(-20, -1))), [ROOT]),
    "signer not yet valid": (token(clock(ROOT, days=(1, 9000))), [ROOT]),
    "issuer expired by then": (under(ca("Issuer", ROOT, days=(-20, -1))), [ROOT]),
    "root expired by then": (token(clock(OLD_ROOT)), [OLD_ROOT]),
    "issuer is no CA": (under(ca("Issuer", ROOT, is_ca=False)), [ROOT]),
    "issuer has no constraints": (under(Certificate("Issuer", ROOT, [(FOR_SERVERS, False)])), [ROOT]),
    "issuer may not sign certificates": (under(ca("Issuer", ROOT, may="digital_signature")), [ROOT]),
    "path too long": (under(ca("Issuer", SHALLOW_ROOT)), [SHALLOW_ROOT]),
    "issuer has an unknown critical extension": (under(ca("Issuer", ROOT, more=[(UNKNOWN, True)])), [ROOT]),
    "issuer may not use this name": (
        under(
            ca("Issuer", ROOT, more=[(x509.NameConstraints([x509.DirectoryName(named("X"))], None), True)])
        ),
        [ROOT],
    ),
    "signer has an unknown critical extension": (
        token(clock(ROOT, [(STAMPING, True), (UNKNOWN, True)])),
        [ROOT],
    ),
    "no purpose": (token(clock(ROOT, [(usage("digital_signature"), True)])), [ROOT]),
    "purpose not critical": (token(clock(ROOT, [(STAMPING, False)])), [ROOT]),
    "a web server's certificate": (token(clock(ROOT, [(FOR_SERVERS, True)])), [ROOT]),
    "two purposes": (token(clock(ROOT, [(FOR_BOTH, True)])), [ROOT]),
    "a key for encryption": (token(clock(ROOT, [(STAMPING, True), (usage("key_agreement"), True)])), [ROOT]),
    "bound to no certificate": (token(CLOCK, ISSUER, binding=None), [ROOT]),
    "bound to another certificate": (token(CLOCK, ISSUER, bound=[ISSUER]), [ROOT]),
    "certificate swapped for a twin": (token(CLOCK, enclosed=[TWIN, ISSUER]), [ROOT]),
    "bound to a stranger too": (token(CLOCK, ISSUER, bound=[CLOCK, HOMEMADE]), [ROOT]),
    "signed with another key": (token(CLOCK, ISSUER, key=HOMEMADE.key), [ROOT]),
    "for other data": (token(CLOCK, ISSUER, message=b"other"), [ROOT]),
    "names another authority": (token(CLOCK, ISSUER, tsa="Big Ben"), [ROOT]),
    "refused": (token(CLOCK, ISSUER, status="rejection"), [ROOT]),
    "of version 2": (token(CLOCK, ISSUER, version=2), [ROOT]),
    "no signer": (token(CLOCK, ISSUER, signers=0), [ROOT]),
    "two signers": (token(CLOCK, ISSUER, signers=2), [ROOT]),
    "backdated": (token(CLOCK, ISSUER).replace(b"20240601120000Z", b"20240531120000Z"), [ROOT]),
    "cut short": (token(CLOCK, ISSUER)[:300], [ROOT]),
    "empty": (b"", [ROOT]),
    "an empty status": (token(CLOCK, ISSUER).replace(b"\x30\3\2\1\0", b"\x30\3\2\x81\0", 1), [ROOT]),
}


def we_accept(response, roots):
    try:
        return check_token(response, MESSAGE, [root.x509 for root in roots]).leads_to_root
    except TimestampError:
        return False


def openssl_accepts(response, roots, folder):
    (folder / "token").write_bytes(response)
    (folder / "message").write_bytes(MESSAGE)
    (folder / "roots").write_bytes(b"".join(root.pem for root in roots))
    command = f"openssl ts -verify -in token -data message -CAfile roots -attime {TIME.timestamp():.0f}"
    return subprocess.run(command.split(), cwd=folder, capture_output=True).returncode == 0


@pytest.mark.parametrize("kind", [*GOOD, *BAD])
def test_we_agree_with_openssl(kind, tmp_path):
    response, roots = (GOOD | BAD)[kind]
    assert we_accept(response, roots) == openssl_accepts(response, roots, tmp_path) == (kind in GOOD)


@pytest.mark.filterwarnings("ignore:Parsed a serial number")
@pytest.mark.parametrize("kind", ["ECDSA", "RSA"])
def test_we_agree_with_openssl_when_a_bit_is_changed(kind, tmp_path):
    """OpenSSL overlooks a few malformed tags outside what is signed. We call such a token unreadable."""
    (response, roots), rng = GOOD[kind], random.Random(1)
    for at in rng.sample(range(len(response)), 150):
        changed = bytearray(response)
        changed[at] ^= 1 << rng.randrange(8)
        if we_accept(bytes(changed), roots) != (theirs := openssl_accepts(changed, roots, tmp_path)):
            assert theirs, at
            with pytest.raises(UnreadableTokenError):
                check_token(bytes(changed), MESSAGE, [root.x509 for root in roots])


def test_a_signature_made_for_another_kind_of_content_is_refused():
    """RFC 5652 requires this check, and OpenSSL leaves it out."""
    assert not we_accept(token(CLOCK, ISSUER, signed_type="data"), [ROOT])


@pytest.fixture(scope="module")
def authority(tmp_path_factory, site):
    return timestamp_authority(tmp_path_factory.mktemp("authority"), site)


@pytest.fixture
def root_file(tmp_path):
    (tmp_path / "root.cer").write_bytes(ROOT.der)
    return tmp_path / "root.cer"


def problems(findings):
    return " | ".join(finding.problem for finding in findings)


def test_timestamps_on_the_head_and_on_exports(archive, authority, site, tmp_path, root_file):
    url, own_root, _ = authority
    archive.capture(site.add(FEE), FETCH)
    head = archive.head()
    assert archive.timestamp(url).covers == head
    for name in ("b.wacz", "b.warc.gz", "b.html"):
        archive.export(output=tmp_path / name, authority=url)
    for path in (archive.path, tmp_path / "b.wacz", tmp_path / "b.warc.gz"):
        result = verify(path, timestamp_roots=[own_root])
        assert (result.ok, result.unchecked, [proof.trusted for proof in result.timestamps]) == (
            True,
            (),
            [True],
        )
        assert (verify(path).ok, verify(path).timestamps[0].trusted) == (True, False)
        result = verify(path, timestamp_roots=[root_file])
        assert (result.ok, result.trusted, result.intact) == (False, False, True)
        assert "does not lead to a root" in problems(result.faults)
    (tmp_path / "message").write_text(
        f"sha256:{hashlib.sha256((tmp_path / 'b.html').read_bytes()).hexdigest()}"
    )
    openssl("ts", "-verify", "-data", "message", "-in", "b.html.tsr", "-CAfile", own_root, cwd=tmp_path)
    assert "as b.html.tsr" in (tmp_path / "b.html").read_text()
    archive.capture(site.add(FEE), FETCH)
    assert "have no timestamp" in problems(archive.verify(timestamp_roots=[own_root]).unchecked)


def test_a_token_beside_a_file_is_replaced_only_by_force(archive, authority, site, tmp_path):
    archive.capture(site.add(FEE), FETCH)
    (tmp_path / "b.csv.tsr").write_text("earlier")
    arguments = ("export", "-o", tmp_path / "b.csv", "--authority", authority[0], "--archive", archive.path)
    assert "b.csv.tsr exists already" in run(*arguments).stderr
    assert ((tmp_path / "b.csv.tsr").read_text(), (tmp_path / "b.csv").exists()) == ("earlier", False)
    assert run(*arguments, "--force").returncode == 0
    digest = hashlib.sha256((tmp_path / "b.csv").read_bytes()).hexdigest()
    assert (
        check_token((tmp_path / "b.csv.tsr").read_bytes(), f"sha256:{digest}".encode()).authority
        == "CN=clock"
    )


def test_answers_that_are_no_timestamp_for_our_request(archive, site):
    archive.capture(site.add(FEE), FETCH)
    head = archive.head()
    refusal = bytes.fromhex("300d300b02010230060c04") + b"Busy"
    for reply, cause in (
        (Reply("no"), "cannot be read"),
        (Reply(status=500), "Internal Server Error"),
        (Reply(refusal), r"refused \(Busy\)"),
        (Reply(token(CLOCK)), "other data"),
        (Reply(token(CLOCK, message=head.encode())), "another request"),
    ):
        with pytest.raises(TimestampError, match=cause):
            archive.timestamp(site.add(reply))
    assert archive.head() == head


def test_an_archive_cannot_be_backdated(archive, site, root_file):
    def homemade(request):
        query = tsp.TimeStampReq.load(request.body).native
        return Reply(
            token(HOMEMADE, imprint=query["message_imprint"]["hashed_message"], nonce=query["nonce"])
        )

    archive.capture(site.add(FEE), FETCH)
    assert "there is none" in problems(archive.verify(timestamp_roots=[root_file]).faults)
    stamp = archive.timestamp(site.add(homemade))
    assert "does not lead to a root" in problems(archive.verify(timestamp_roots=[root_file]).faults)
    earlier = base64.b64decode(stamp.token).replace(b"20240601120000Z", b"20010101000000Z")
    forged = stamp.model_copy(update={"timestamp_id": "stp_0", "token": base64.b64encode(earlier).decode()})
    archive._catalogue.store.commit([Draft(forged)])
    assert "content was changed" in problems(archive.verify().faults)


def test_an_authority_is_reached_with_the_usual_trust_store(archive, authority, site, tmp_path):
    archive.capture(site.add(FEE), FETCH)
    with Site(certificate=make_authority(tmp_path, "server", "subjectAltName=IP:127.0.0.1")) as secure:
        arguments = ("timestamp", secure.add(authority[2]), "--archive", archive.path)
        assert "certificate verify failed" in run(*arguments).stderr
        assert run(*arguments, env={"SSL_CERT_FILE": tmp_path / "ca.pem"}).returncode == 0


def foreign_wacz(file, token_for):
    """Signed as another tool would, with the token's certificates beside it."""
    record = b"WARC/1.1\r\nWARC-Type: warcinfo\r\nWARC-Record-ID: <urn:x>\r\nWARC-Date: 2024\r\n"
    record += b"Content-Length: 0\r\n\r\n\r\n\r\n"
    resource = {"path": "archive/a.warc", "hash": f"sha256:{hashlib.sha256(record).hexdigest()}"}
    manifest = json.dumps({"resources": [resource]})
    digest = f"sha256:{hashlib.sha256(manifest.encode()).hexdigest()}"
    signature = user_key().sign(digest.encode())
    signed = {
        "hash": digest,
        "signature": signature,
        "publicKey": user_key().public,
        "timeSignature": token_for(signature.encode()),
        "timestampCert": (CLOCK.pem + ISSUER.pem + ROOT.pem).decode(),
    }
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("archive/a.warc", record)
        package.writestr("datapackage.json", manifest)
        package.writestr("datapackage-digest.json", json.dumps({"hash": digest, "signedData": signed}))
    return file


def test_another_tools_token(tmp_path, root_file):
    def sound(signature):
        return base64.b64encode(token(CLOCK, enclosed=[], message=signature)).decode()

    (tmp_path / "other.pem").write_bytes(FALSE_ROOT.pem)
    wacz = foreign_wacz(tmp_path / "a.wacz", sound)
    assert verify(wacz, timestamp_roots=[root_file]).ok
    assert not verify(wacz, timestamp_roots=[tmp_path / "other.pem"]).ok
    assert not verify(foreign_wacz(wacz, lambda _: sound(b"other data"))).ok
    for unreadable in (lambda signature: sound(signature)[:200], lambda _: "é"):
        result = verify(foreign_wacz(wacz, unreadable))
        assert (result.ok, result.timestamps, "timestamp: " in problems(result.unchecked)) == (True, (), True)
        assert not verify(wacz, timestamp_roots=[root_file]).ok
