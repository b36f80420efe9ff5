"""Receives Kwit's webhooks on loopback, verifies their signatures, and prints a line for each event.

Usage: WEBHOOK_SECRET=whsec_... python3 receiver.py PORT

It is the receiver of docs/start/tutorial.md. A real one would store each event, with its id, before it answers.
"""

import base64
import hmac
import json
import os
import sys
import time
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

# An older message may have been recorded by someone else and played again.
MAX_AGE_SECONDS = 300
MAX_BODY_BYTES = 10_000_000


def is_authentic(key: bytes, headers: Message, body: bytes) -> bool:
    """Checks a message as the Standard Webhooks specification says. `body` must be the bytes as they arrived."""
    timestamp = headers.get("webhook-timestamp", "")
    try:
        if abs(int(time.time()) - int(timestamp)) > MAX_AGE_SECONDS:
            return False
    except ValueError:
        return False
    signed = f"{headers.get('webhook-id', '')}.{timestamp}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    # For a day after the secret is rotated, there are two signatures.
    signatures = headers.get("webhook-signature", "").encode().split()
    return any(hmac.compare_digest(expected, signature) for signature in signatures)


def handle(event: dict[str, Any]) -> None:
    """Your own code goes here."""
    words = [event["type"]]
    if event["type"].startswith("invoice."):
        invoice = event["data"]
        words += [invoice["number"], invoice["network_id"] or "-"]
    print(*words, flush=True)


def serve(port: int, key: bytes) -> None:
    seen: set[str] = set()

    class Receiver(BaseHTTPRequestHandler):
        timeout = 10

        def do_POST(self) -> None:
            self.send_response(self.receive())
            self.end_headers()

        def receive(self) -> HTTPStatus:
            length = self.headers.get("Content-Length", "0")
            if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
                return HTTPStatus.BAD_REQUEST
            body = self.rfile.read(int(length))
            if not is_authentic(key, self.headers, body):
                return HTTPStatus.UNAUTHORIZED
            event = json.loads(body)
            # Kwit may deliver an event twice.
            if event["id"] not in seen:
                handle(event)
                seen.add(event["id"])
            return HTTPStatus.NO_CONTENT

    HTTPServer(("127.0.0.1", port), Receiver).serve_forever()


def main() -> None:
    secret = os.environ.get("WEBHOOK_SECRET", "").removeprefix("whsec_")
    if not secret or len(sys.argv) != 2:
        sys.exit(__doc__)
    serve(int(sys.argv[1]), base64.b64decode(secret, validate=True))


if __name__ == "__main__":
    main()
