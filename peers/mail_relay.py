"""A mail relay on loopback, built on aiosmtpd, that demands TLS and a login and passes nothing on.

Usage: mail_relay.py FOLDER starttls|tls PLAIN|LOGIN

It writes its CA to FOLDER/ca.pem and prints its port. Then it prints each mail as Python's own
parser reads it, one JSON object a line. It runs until it is killed.
"""

import asyncio
import email
import email.policy
import json
import ssl
import sys
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

LOGIN = LoginPassword(b"acme", "gehéim wort".encode())


def tls_context(folder: Path) -> ssl.SSLContext:
    """For `localhost` alone, signed by a CA that is made for this run."""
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
    own = certificate(
        "localhost", key, x509.SubjectAlternativeName([x509.DNSName("localhost")])
    )
    secret = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "relay.pem").write_bytes(own + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "relay.pem")
    return context


def authenticate(
    server: SMTP, session: Session, envelope: Envelope, way: str, given: object
) -> AuthResult:
    return AuthResult(success=given == LOGIN, handled=False)


class Printer:
    async def handle_DATA(
        self, server: SMTP, session: Session, envelope: Envelope
    ) -> str:
        mail = email.message_from_bytes(
            envelope.original_content or b"", policy=email.policy.strict
        )
        seen = {
            "from": envelope.mail_from,
            "to": envelope.rcpt_tos,
            "headers": {name: str(value) for name, value in mail.items()},
            "defects": [
                str(defect) for value in mail.values() for defect in value.defects
            ],
            "attachments": [
                [
                    part.get_filename(),
                    part.get_content_type(),
                    sha256(part.get_content()).hexdigest(),
                ]
                for part in mail.iter_attachments()
            ],
        }
        print(json.dumps(seen), flush=True)
        return "250 Kept by the test's relay"


async def serve(folder: Path, starttls: bool, way: str) -> None:
    context = tls_context(folder)

    def session() -> SMTP:
        return SMTP(
            Printer(),
            hostname="localhost",
            data_size_limit=1_000_000,
            tls_context=context if starttls else None,
            require_starttls=starttls,
            auth_required=True,
            # aiosmtpd knows of no TLS but the one that it starts itself.
            auth_require_tls=starttls,
            auth_exclude_mechanism={"PLAIN", "LOGIN"} - {way},
            authenticator=authenticate,
        )

    loop = asyncio.get_running_loop()
    server = await loop.create_server(
        session, "127.0.0.1", 0, ssl=None if starttls else context
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1]), sys.argv[2] == "starttls", sys.argv[3]))
