"""A buyer's access point on PyPI's as4, and a name server on dnspython, both on loopback.

It makes a CA, whose revocation list it serves, and writes ca.pem and a sender's certificate and key, sender.pem, into FOLDER. It prints its
addresses, and then a line for each message, which it also holds against the schemas in XSD_FOLDER. The name
server sends every participant to SMP_URL, and makes every second question come again over TCP.

Usage: as4_receiver.py FOLDER XSD_FOLDER SMP_URL
"""

import base64
import itertools
import json
import socketserver
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import dns.flags
import dns.message
import dns.rrset
import peppol_schemas
from as4 import AS4LocalPrivateKey, peppol  # type: ignore[import-not-found]
from as4.utils.mime_handler import MIMEHandler  # type: ignore[import-not-found]
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
)
from lxml import etree

LOOPBACK = "127.0.0.1"
Holder = tuple[x509.Certificate, rsa.RSAPrivateKey]


def issue(name: str, authority: Holder | None, list_url: str | None = None) -> Holder:
    key = rsa.generate_private_key(65537, 2048)
    subject, now = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=authority[0].subject if authority else subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=30),
    ).add_extension(
        x509.BasicConstraints(ca=authority is None, path_length=None), critical=True
    )
    if list_url:
        point = x509.DistributionPoint(
            [x509.UniformResourceIdentifier(list_url)], None, None, None
        )
        builder = builder.add_extension(
            x509.CRLDistributionPoints([point]), critical=False
        )
    return builder.sign(authority[1] if authority else key, hashes.SHA256()), key


def revocation_list(authority: Holder, revoked: x509.Certificate) -> bytes:
    now = datetime.now(UTC)
    builder = x509.CertificateRevocationListBuilder(
        issuer_name=authority[0].subject,
        last_update=now,
        next_update=now + timedelta(days=1),
    ).add_revoked_certificate(
        x509.RevokedCertificateBuilder(revoked.serial_number, now).build()
    )
    return builder.sign(authority[1], hashes.SHA256()).public_bytes(Encoding.DER)


def say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def serve_names(smp_url: str) -> int:
    questions = itertools.count()

    def answer(question: bytes, truncated: bool) -> bytes:
        reply = dns.message.make_response(
            dns.message.from_wire(question), recursion_available=True
        )
        if truncated:
            reply.flags |= dns.flags.TC
        else:
            record = f'100 10 "U" "Meta:SMP" "!.*!{smp_url}!" .'
            reply.answer.append(
                dns.rrset.from_text(reply.question[0].name, 60, "IN", "NAPTR", record)
            )
        return bytes(reply.to_wire())

    class Datagram(socketserver.DatagramRequestHandler):
        def handle(self) -> None:
            self.wfile.write(
                answer(self.rfile.read(), truncated=next(questions) % 2 == 1)
            )

    class Stream(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            reply = answer(
                self.rfile.read(int.from_bytes(self.rfile.read(2))), truncated=False
            )
            self.wfile.write(len(reply).to_bytes(2) + reply)

    stream = socketserver.TCPServer((LOOPBACK, 0), Stream)
    port = stream.server_address[1]
    for server in (stream, socketserver.UDPServer((LOOPBACK, port), Datagram)):
        threading.Thread(target=server.serve_forever, daemon=True).start()
    return port


def main(folder: Path, xsd_folder: Path, smp_url: str) -> None:
    authority = issue("Peer CA", None)
    server = HTTPServer((LOOPBACK, 0), BaseHTTPRequestHandler)
    origin = f"http://{LOOPBACK}:{server.server_port}"
    sender = issue("PTE000001", authority)
    certificate, key = issue("PTE000002", authority, f"{origin}/ca.crl")
    revoked, _ = issue("PTE000003", authority, f"{origin}/ca.crl")
    (folder / "ca.pem").write_bytes(authority[0].public_bytes(Encoding.PEM))
    (folder / "sender.pem").write_bytes(
        sender[0].public_bytes(Encoding.PEM)
        + sender[1].private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    party = peppol.create_peppol_internal_party(
        "PTE000002", certificate, AS4LocalPrivateKey(key)
    )
    policy, schema = (
        peppol.peppol_security_policy(authority[0]),
        peppol_schemas.load(xsd_folder, folder),
    )

    class AccessPoint(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(revocation_list(authority, revoked))

        def do_POST(self) -> None:
            headers, body = (
                dict(self.headers),
                self.rfile.read(int(self.headers["content-length"])),
            )
            exchange = peppol.parse_peppol_message(
                headers, body, party, security_policy=policy
            )
            if exchange.successful:
                soap, _ = MIMEHandler.parse(
                    MIMEHandler.payload_from_request(headers, body)
                )
                (payload,) = exchange.message.decrypted_data.values()
                envelope, document = (
                    etree.fromstring(soap.get_payload(decode=True)),
                    etree.fromstring(payload),
                )
                say(
                    id=exchange.message_id,
                    recipient=exchange.message.recipient,
                    payload=payload.decode(),
                    off_schema=[
                        str(schema.error_log)
                        for it in (envelope, document)
                        if not schema.validate(it)
                    ],
                )
            else:
                say(error=repr(exchange.errors))
            signal_headers, signal = exchange.build_signal()
            self.send_response(200)
            for name, value in {
                **signal_headers,
                "Content-Length": str(len(signal)),
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(signal)

    server.RequestHandlerClass = AccessPoint
    say(
        url=f"{origin}/as4",
        revoked=base64.b64encode(revoked.public_bytes(Encoding.DER)).decode(),
        certificate=base64.b64encode(certificate.public_bytes(Encoding.DER)).decode(),
        dns=f"{LOOPBACK}:{serve_names(smp_url)}",
    )
    server.serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
