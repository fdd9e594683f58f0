"""Older ciphers, HTTP/2, missing intermediates and bad certificates."""

import socket
import ssl
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from helpers import FEE, FETCH, commit_files, records, text_of
from hyperframe.frame import GoAwayFrame
from loopback import Handler, Reply, Site, redirect

from recorder import Archive, InputError
from recorder.capture.http.guard import Network, Zone, zone_of
from recorder.capture.pool.engine import Engine

PUBLIC = "127.0.0.2"


class Certificate:
    """A CA's if it has a name, else the public test server's."""

    def __init__(self, name=None, issuer=None, issuer_url=None, days=30, key=None, issuer_name=None):
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string(f"CN={name or 'server'}")
        signer, now = issuer or self, datetime.now(UTC)
        signer_name = x509.Name.from_rfc4514_string(f"CN={issuer_name}") if issuer_name else signer.name
        times = now - timedelta(days=9), now + timedelta(days=days)
        builder = x509.CertificateBuilder(
            signer_name, self.name, self.key.public_key(), x509.random_serial_number(), *times
        ).add_extension(x509.BasicConstraints(bool(name), None), True)
        if not name:
            builder = builder.add_extension(
                x509.SubjectAlternativeName([x509.IPAddress(ip_address(PUBLIC))]), False
            )
        if issuer_url:
            place = x509.UniformResourceIdentifier(issuer_url)
            access = x509.AccessDescription(x509.AuthorityInformationAccessOID.CA_ISSUERS, place)
            builder = builder.add_extension(x509.AuthorityInformationAccess([access]), False)
        self.signed = builder.sign(signer.key, hashes.SHA256())
        self.der, self.pem = (
            self.signed.public_bytes(Encoding.DER),
            self.signed.public_bytes(Encoding.PEM).decode(),
        )


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    made = Certificate("Root")
    made.file = tmp_path_factory.mktemp("root") / "root.pem"
    made.file.write_text(made.pem)
    return made


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    async def resolve(host):
        raise socket.gaierror(socket.EAI_NONAME, "Name not known")

    with Archive(tmp_path_factory.mktemp("guarded")) as archive:
        archive._engine = Engine(Network(resolve, lambda ip: Zone.PUBLIC if ip == PUBLIC else zone_of(ip)))
        yield archive


@pytest.fixture(scope="module")
def public():
    with Site(PUBLIC) as server:
        yield server


@pytest.fixture
def serve(tmp_path, request):
    def serve(certificate, handler=Handler):
        key = certificate.key.private_bytes(
            Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (file := tmp_path / "server.pem").write_text(certificate.pem + key.decode())
        site = Site(PUBLIC, (file,), handler)
        request.addfinalizer(site.stop)
        site.url = site.add(FEE, "/")
        return site

    return serve


@pytest.fixture
def capture(guarded, root):
    return lambda url, modes=FETCH, **more: guarded.capture(url, modes, ca_file=str(root.file), **more)


def test_chromiums_older_ciphers(capture, serve, root):
    site = serve(Certificate(issuer=root, key=rsa.generate_private_key(65537, 2048)))
    site.socket.context.maximum_version = ssl.TLSVersion.TLSv1_2
    for cipher in ("AES128-SHA", "AES256-GCM-SHA384", "ECDHE-RSA-AES256-SHA"):
        site.socket.context.set_ciphers(cipher)
        assert capture(site.url).evidence["http_fetch"].http.tls.cipher == cipher


@pytest.mark.browser
def test_missing_intermediates_are_fetched_and_kept_apart(capture, serve, root, public):
    upper = Certificate("Upper", root)
    bundle = public.add(Reply(pkcs7.serialize_certificates([root.signed, upper.signed], Encoding.DER)))
    lower = Certificate("Lower", upper, bundle)
    leaf = Certificate(issuer=lower, issuer_url=public.add(redirect(public.add(Reply(lower.der)))))
    made = capture(serve(leaf).url, None)
    tls = made.evidence["http_fetch"].http.tls
    assert (made.outcome, tls.certificates, tls.fetched_issuers) == (
        "complete",
        (leaf.pem,),
        (lower.pem, upper.pem),
    )


def test_a_fetched_certificate_is_never_a_root(capture, serve, root, public):
    issuers = [
        Certificate("Stranger"),
        Certificate("Stranger", issuer_name="STRANGER"),  # the same name to OpenSSL, and so self-signed
        Certificate("Stranger", issuer_name="Root"),
        Certificate("Stranger", Certificate("Unknown")),
        Certificate(issuer=root),  # a server's own certificate may not issue others
    ]
    for issuer in issuers:
        site = serve(Certificate(issuer=issuer, issuer_url=public.add(Reply(issuer.der))))
        made = capture(site.url)
        assert (made.outcome, "not trusted" in made.reasons[0], site.log) == ("failed", True, [])


@pytest.mark.browser
def test_a_certificate_cannot_send_us_inside(capture, serve, root, public):
    issuer = Certificate("Issuer", root)
    with Site() as inside:
        place = inside.add(Reply(issuer.der))
        direct, bounced = (
            serve(Certificate(issuer=issuer, issuer_url=url)) for url in (place, public.add(redirect(place)))
        )
        for made in (capture(direct.url, ["rendered_dom"]), capture(bounced.url)):
            assert (made.outcome, "loopback address" in made.refusals[0]) == ("failed", True)
        assert inside.log == []
        # Nor does a public server gain the reach of the intranet page that led to it.
        assert capture(inside.add(redirect(direct.url), "/out")).outcome == "failed"
        assert [path for path, *_ in inside.log] == ["/out"]


@pytest.mark.browser
def test_a_bad_certificate_is_accepted_only_on_request_and_never_complete(guarded, capture, serve, root):
    expired = Certificate(issuer=root, days=-1)
    site = serve(expired)
    assert (capture(site.url).outcome, site.log) == ("failed", [])
    for modes in (None, ["rendered_dom"]):
        made = capture(site.url, modes, accept_bad_certificate=True)
        (bad,) = guarded.get(made.capture_id).bad_certificates
        assert (made.outcome, bad.certificates, text_of(guarded, made)) == ("partial", (expired.pem,), FEE)
        assert "expired" in made.reasons[0] and "expired" in guarded.cite(made.capture_id, FEE).notes[-1]
    assert capture(serve(Certificate(issuer=root)).url, accept_bad_certificate=True).outcome == "complete"
    with pytest.raises(InputError, match="login is never sent"):
        capture(site.url.replace("//", "//staff:harbour-key@"), accept_bad_certificate=True)


class Http2(Handler):
    """Speaks HTTP/1.1 only to a client that did not offer HTTP/2."""

    def handle(self):
        self.request.do_handshake()
        if self.request.selected_alpn_protocol() != "h2":
            return BaseHTTPRequestHandler.handle(self)
        protocol = H2Connection(H2Configuration(client_side=False))
        protocol.initiate_connection()
        while data := self.request.recv(65536):
            for event in protocol.receive_data(data):
                if isinstance(event, events.RequestReceived):
                    self.answer(protocol, event.stream_id, dict(event.headers)[b":path"])
            self.request.sendall(protocol.data_to_send())
        return None

    def answer(self, protocol, stream, path):
        if path == b"/old":
            protocol.reset_stream(stream, ErrorCodes.HTTP_1_1_REQUIRED)
            return
        protocol.send_headers(stream, [(":status", "200"), ("content-type", "text/html")])
        if path == b"/closing":
            self.request.sendall(protocol.data_to_send() + GoAwayFrame(last_stream_id=stream).serialize())
        protocol.send_data(stream, FEE.encode(), end_stream=path != b"/cut")
        if path == b"/cut":
            protocol.reset_stream(stream, ErrorCodes.INTERNAL_ERROR)


@pytest.mark.browser
def test_http2(guarded, capture, serve, root):
    site = serve(Certificate(issuer=root), Http2)
    site.socket.context.set_alpn_protocols(["h2", "http/1.1"])
    made = capture(site.url, None)
    assert (made.outcome, text_of(guarded, made), site.log) == ("complete", FEE, [])
    ((head, http, _),) = (
        record
        for record in records(*commit_files(guarded.path))
        if record[0]["WARC-Record-ID"] == made.evidence["http_fetch"].parts[0].record_id
    )
    assert (head["WARC-Protocol"], http.protocol) == ("h2", "HTTP/1.1")
    others = [capture(site.add(FEE, path), limits={"retries": 0}) for path in ("/old", "/closing", "/cut")]
    assert [(other.outcome, other.evidence["http_fetch"].http.version) for other in others] == [
        ("complete", "1.1"),
        ("complete", "2"),
        ("partial", "2"),
    ]
