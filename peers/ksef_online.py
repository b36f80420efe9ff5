"""File one invoice in a sandbox with PyPI's ksef-client, and print its KSeF number.

Usage: ksef_online.py BASE_URL NIP token|rsa|ecdsa FILE
"""

import base64
import hashlib
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from ksef_client import KsefClient, KsefClientOptions
from ksef_client.models import FormCode
from ksef_client.services.workflows import AuthCoordinator, OnlineSessionWorkflow


def self_signed_seal(nip: str, algorithm: str) -> tuple[str, str]:
    key: rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey
    if algorithm == "rsa":
        key = rsa.generate_private_key(65537, 2048)
    else:
        key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN=Example seal,2.5.4.97=VATPL-{nip},C=PL")
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - day, now + day
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return builder.sign(key, hashes.SHA256()).public_bytes(
        pem
    ).decode(), private.decode()


def log_in(client: KsefClient, nip: str, login: str) -> str:
    coordinator = AuthCoordinator(client.auth)
    if login == "token":
        key = client.security.get_public_key_certificate("KsefTokenEncryption")
        return coordinator.authenticate_with_ksef_token(
            token="any-token",
            public_certificate=key.certificate,
            public_key_id=key.public_key_id,
            context_identifier_type="nip",
            context_identifier_value=nip,
        ).access_token
    certificate, private_key = self_signed_seal(nip, login)
    return coordinator.authenticate_with_xades(
        context_identifier_type="nip",
        context_identifier_value=nip,
        subject_identifier_type="certificateSubject",
        certificate_pem=certificate,
        private_key_pem=private_key,
    ).access_token


def main(url: str, nip: str, login: str, file: str) -> str | None:
    if urlsplit(url).hostname != "127.0.0.1":
        return "BASE_URL must be on 127.0.0.1"
    invoice = Path(file).read_bytes()
    options = KsefClientOptions(base_url=url, base_qr_url=url, base_lighthouse_url=url)
    with KsefClient(options) as client:
        token = log_in(client, nip, login)
        key = client.security.get_public_key_certificate("SymmetricKeyEncryption")
        session = OnlineSessionWorkflow(client.sessions).open_session(
            form_code=FormCode(system_code="FA (3)", schema_version="1-0E", value="FA"),
            public_certificate=key.certificate,
            public_key_id=key.public_key_id,
            access_token=token,
        )
        reference = session.send_invoice(invoice).reference_number
        status = session.get_invoice_status(reference)
        if status.ksef_number is None:
            return f"not accepted: {status.status}"
        session.close()
        upo = session.get_status().upo
        if upo is None:
            return "the session has no UPO"
        # This client refuses signed links to loopback, so the UPOs come from the API.
        receipts = [
            session.get_invoice_upo_by_ref(reference),
            session.get_upo(upo.pages[0].reference_number),
        ]
    digest = base64.b64encode(hashlib.sha256(invoice).digest())
    if not all(
        digest in xml and status.ksef_number.encode() in xml for xml in receipts
    ):
        return "a UPO is for another invoice"
    print(status.ksef_number)
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 5 else __doc__)
