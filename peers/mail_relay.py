"""A mail relay on loopback, built on aiosmtpd, that demands TLS and a login and passes nothing on.

Usage: mail_relay.py FOLDER starttls|tls PLAIN|LOGIN|XOAUTH2

It writes its CA to FOLDER/ca.pem and prints its port. Then it prints each mail as Python's own
parser reads it, one JSON object a line. It runs until it is killed.
"""

import asyncio
import email
import email.policy
import json
import re
import sys
from hashlib import sha256
from pathlib import Path

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session
from private_ca import tls_context

LOGIN = LoginPassword(b"acme", "gehéim wort".encode())


def authenticate(
    server: SMTP, session: Session, envelope: Envelope, way: str, given: object
) -> AuthResult:
    return AuthResult(success=given == LOGIN, handled=False)


class Printer:
    async def auth_XOAUTH2(self, server: SMTP, arguments: list[str]) -> AuthResult:
        """It takes any token that looks like one of the sandbox's."""
        given = await server.challenge_auth("")
        form = rb"user=acme\x01auth=Bearer \d+\.\w{64}\x01\x01"
        is_good = isinstance(given, bytes) and re.fullmatch(form, given) is not None
        return AuthResult(success=is_good, handled=False)

    async def handle_DATA(
        self, server: SMTP, session: Session, envelope: Envelope
    ) -> str:
        mail = email.message_from_bytes(
            envelope.original_content or b"", policy=email.policy.strict
        )
        body = mail.get_body(preferencelist=("plain",))
        seen = {
            "from": envelope.mail_from,
            "to": envelope.rcpt_tos,
            "headers": {name: str(value) for name, value in mail.items()},
            "sender_name": mail["From"].addresses[0].display_name,
            "text": body.get_content() if body else None,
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
            auth_exclude_mechanism={"PLAIN", "LOGIN", "XOAUTH2"} - {way},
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
