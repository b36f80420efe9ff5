"""A server's certificate from a CA that is made for one run."""

import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def tls_context(folder: Path) -> ssl.SSLContext:
    """For `localhost` and `receiver.invalid`. The CA is written to FOLDER/ca.pem."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    pem, now = serialization.Encoding.PEM, datetime.now(UTC)

    def certificate(
        name: str, own: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType
    ) -> bytes:
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=Test CA"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=own.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        )
        return (
            builder.add_extension(extension, critical=False)
            .sign(ca_key, hashes.SHA256())
            .public_bytes(pem)
        )

    (folder / "ca.pem").write_bytes(
        certificate("Test CA", ca_key, x509.BasicConstraints(True, None))
    )
    names = [x509.DNSName(name) for name in ("localhost", "receiver.invalid")]
    own = certificate("localhost", key, x509.SubjectAlternativeName(names))
    secret = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "server.pem").write_bytes(own + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem")
    return context
