"""The throwaway certificate that the browser is shown when the recorder checks TLS on its behalf.

Chromium cannot be told to trust one more CA, so for sites under a private one the tunnel does the checking.
"""

import secrets
import ssl
import tempfile
from datetime import timedelta
from functools import cache
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from recorder.model.base import now


@cache
def bridge_context(http2: bool) -> ssl.SSLContext:
    """The browser must speak the version of HTTP that the server chose, since its bytes are only copied."""
    key, password = ec.generate_private_key(ec.SECP256R1()), secrets.token_hex().encode()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "evidence-recorder")])
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now(), now() + timedelta(days=365)
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    locked = serialization.BestAvailableEncryption(password)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["h2" if http2 else "http/1.1"])
    with tempfile.TemporaryDirectory() as folder:  # the ssl module loads keys only from files
        file = Path(folder, "bridge.pem")
        file.write_bytes(
            certificate.public_bytes(pem) + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, locked)
        )
        context.load_cert_chain(file, password=password)
    return context
