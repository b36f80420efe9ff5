"""A mailbox on loopback, served by PyPI's pymap, with one mail for each FILE.

Usage: imap_server.py FOLDER starttls|tls FILE...

It needs Python 3.12. It writes its CA to FOLDER/ca.pem and prints its port. Once FOLDER/done exists,
it takes one more mail and deletes it, and prints the flags of the others. It runs until it is killed.
"""

import asyncio
import imaplib
import json
import os
import ssl
import sys
import threading
import time
from email.message import EmailMessage
from importlib import import_module
from pathlib import Path
from typing import Any

from private_ca import tls_context

USER, PASSWORD = "acme", 'ge"heim\\ wort'
FOLDER = "Entw&APw-rfe"  # Entwürfe


def mail(file: Path) -> bytes:
    message = EmailMessage()
    message["From"], message["Subject"] = "Müller <ar@verkauf.example>", "Rechnung"
    message.set_content("Anbei unsere Rechnung.")
    message.add_attachment(
        file.read_bytes(),
        maintype="application",
        subtype="octet-stream",
        filename=f"Rechnung für Januar{file.suffix}",
        disposition="inline" if file.suffix == ".pdf" else "attachment",
    )
    return message.as_bytes()


def fill_and_watch(folder: Path, tls: str, port: int, files: list[str]) -> None:
    trust = ssl.create_default_context(cafile=folder / "ca.pem")
    client: imaplib.IMAP4
    if tls == "tls":
        client = imaplib.IMAP4_SSL("localhost", port, ssl_context=trust)
    else:
        client = imaplib.IMAP4("localhost", port)
        client.starttls(trust)
    client.login(USER, PASSWORD)
    client.create(FOLDER)
    for file in files:
        client.append(FOLDER, "", "", mail(Path(file)))
    print(port, flush=True)

    while not (folder / "done").exists():
        time.sleep(0.05)
    client.append(FOLDER, r"(\Deleted)", "", mail(Path(files[0])))
    client.select(FOLDER)
    client.expunge()
    _, rows = client.fetch("1:*", "(FLAGS)")
    flags = [imaplib.ParseFlags(row) for row in rows if isinstance(row, bytes)]
    print(json.dumps([[it.decode() for it in each] for each in flags]), flush=True)


def main(folder: Path, tls: str, files: list[str]) -> None:
    context, start_server = tls_context(folder), asyncio.start_server

    # pymap knows only STARTTLS, and does not tell which port it got.
    async def start(callback: Any, **_: Any) -> asyncio.Server:
        outer = context if tls == "tls" else None
        server = await start_server(callback, "127.0.0.1", 0, ssl=outer)
        arguments = (folder, tls, server.sockets[0].getsockname()[1], files)
        threading.Thread(target=fill_and_watch, args=arguments, daemon=True).start()
        return server

    # The server would outlive a failed thread, and the test would wait for a line for ever.
    def fail(failure: threading.ExceptHookArgs) -> None:
        print(repr(failure.exc_value), file=sys.stderr, flush=True)
        os._exit(1)

    threading.excepthook = fail
    vars(asyncio)["start_server"] = start
    sys.argv[1:] = [
        *(f"--no-service={name}" for name in ("admin", "managesieve", "swim")),
        *(["--no-tls"] if tls == "tls" else []),
        f"--pid-file={folder.resolve() / 'pymap.pid'}",
        f"--cert={folder / 'server.pem'}",
        "dict",
        f"--demo-user={USER}",
        f"--demo-password={PASSWORD}",
    ]
    import_module("pymap.main").main()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
