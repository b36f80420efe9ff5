"""Send one Peppol invoice to a sandbox with PyPI's as4, which verifies the receipt, and print the message's id.

On the way, the SMP's answers are held against the schemas in XSD_FOLDER, and its signature is verified by xmlsec1.

Usage: as4_sender.py BASE_URL FILE XSD_FOLDER SCRATCH_FOLDER
"""

import base64
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import peppol_schemas
from as4 import AS4LocalPrivateKey, peppol  # type: ignore[import-not-found]
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from lxml import etree

BUYER = "0208:0888888895"
INVOICE = (
    "urn:oasis:names:specification:ubl:schema:xsd:Invoice-2::Invoice"
    "##urn:cen.eu:en16931:2017#compliant#urn:fdc:peppol.eu:2017:poacc:billing:3.0::2.1"
)


def call(
    url: str, body: bytes | None = None, headers: dict[str, str] | None = None
) -> bytes:
    if urlsplit(url).hostname != "127.0.0.1":
        sys.exit("the sandbox must be on 127.0.0.1")
    with build_opener(ProxyHandler({})).open(
        Request(url, body, headers or {})
    ) as reply:
        return bytes(reply.read())


def name_in(certificate: x509.Certificate) -> str:
    return certificate.subject.rfc4514_string().removeprefix("CN=")


def main(base_url: str, file: Path, xsd_folder: Path, scratch: Path) -> None:
    schema = peppol_schemas.load(xsd_folder, scratch)
    group = f"{base_url}/peppol/smp/{quote(f'iso6523-actorid-upis::{BUYER}')}"
    schema.assertValid(etree.fromstring(call(group)))
    signed = call(f"{group}/services/{quote(f'busdox-docid-qns::{INVOICE}')}")
    service = etree.fromstring(signed)
    schema.assertValid(service)
    (scratch / "service.xml").write_bytes(signed)
    (scratch / "smp-ca.pem").write_bytes(call(f"{base_url}/peppol/smp-ca.pem"))
    subprocess.run(
        ["xmlsec1", "--verify", "--trusted-pem", "smp-ca.pem", "service.xml"],
        cwd=scratch,
        check=True,
    )

    pem = call(f"{base_url}/peppol/sender.pem")
    own, key = (
        x509.load_pem_x509_certificate(pem),
        AS4LocalPrivateKey(load_pem_private_key(pem, None)),
    )
    theirs = x509.load_der_x509_certificate(
        base64.b64decode(service.findtext(".//{*}Certificate") or "")
    )
    message = peppol.build_peppol_message(
        file.read_bytes(),
        local_party=peppol.create_peppol_internal_party(name_in(own), own, key),
        remote_party=peppol.create_peppol_external_party(name_in(theirs), theirs),
        sender="0208:0999999922",
        recipient=BUYER,
        document_type_identifier_scheme="busdox-docid-qns",
        document_type_identifier_value=INVOICE,
        process_identifier="urn:fdc:peppol.eu:2017:poacc:billing:01:1.0",
        sender_country_id="BE",
    )
    body, boundary = message.get_request_data()
    signal = call(
        service.findtext(".//{*}Address") or "",
        body,
        message.get_http_headers(boundary),
    )
    schema.assertValid(etree.fromstring(signal))
    receipt = peppol.parse_peppol_receipt(signal, theirs)
    receipt.verify_non_repudiation(message.signed_references)
    print(receipt.original_message_id)


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
