"""Obtain both kinds of certificate from a sandbox with PyPI's ksef-client.

It then logs in with the first, and prints the serial numbers.

Usage: ksef_enroll.py BASE_URL NIP
"""

import base64
import sys
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from ksef_client import KsefClient, KsefClientOptions
from ksef_client.models import (
    EnrollCertificateRequest,
    KsefCertificateType,
    RetrieveCertificatesRequest,
)
from ksef_client.services.csr import generate_csr_ec, generate_csr_rsa
from ksef_client.services.workflows import AuthCoordinator
from ksef_online import log_in

PEM = serialization.Encoding.PEM


def obtain(client: KsefClient, token: str, kind: str) -> tuple[str, str]:
    """Gives the certificate and its key as PEM."""
    subject = client.certificates.get_enrollment_data(token).to_dict()
    made = generate_csr_rsa(subject) if kind == "Offline" else generate_csr_ec(subject)
    request = EnrollCertificateRequest(
        certificate_name=f"Example {kind}",
        certificate_type=KsefCertificateType(kind),
        csr=made.csr_base64,
    )
    taken = client.certificates.send_enrollment(request, access_token=token)
    status = client.certificates.get_enrollment_status(
        taken.reference_number, access_token=token
    )
    serial = str(status.certificate_serial_number)
    print(serial)
    found = client.certificates.retrieve_certificate(
        RetrieveCertificatesRequest(certificate_serial_numbers=[serial]),
        access_token=token,
    )
    der = base64.b64decode(found.certificates[0].certificate)
    key = serialization.load_der_private_key(
        base64.b64decode(made.private_key_base64), None
    )
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    certificate = x509.load_der_x509_certificate(der)
    return certificate.public_bytes(PEM).decode(), private.decode()


def main(url: str, nip: str) -> str | None:
    if urlsplit(url).hostname != "127.0.0.1":
        return "BASE_URL must be on 127.0.0.1"
    options = KsefClientOptions(base_url=url, base_qr_url=url, base_lighthouse_url=url)
    with KsefClient(options) as client:
        token = log_in(client, nip, "rsa")
        certificate, key = obtain(client, token, "Authentication")
        token = (
            AuthCoordinator(client.auth)
            .authenticate_with_xades(
                context_identifier_type="nip",
                context_identifier_value=nip,
                subject_identifier_type="certificateSubject",
                certificate_pem=certificate,
                private_key_pem=key,
            )
            .access_token
        )
        obtain(client, token, "Offline")
        if client.certificates.get_limits(token).certificate.remaining != 98:
            return "the two certificates are not counted"
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
