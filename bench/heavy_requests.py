"""Rows for neighbours.py: a neighbour whose requests need much time or memory. It needs `openssl`."""

import functools
import io
import itertools
import json
import subprocess
import zipfile
from datetime import UTC, datetime
from typing import Any

from neighbours import Load, Scene, at_once, main, sellers
from run import NUMBER, ROOT, SELLER, template

# The healthy client has the first.
NIP = next(itertools.islice(sellers(), 1, None))


def ksef_invoice() -> str:
    return template().replace(SELLER, NIP)


def long_invoice(number: str) -> bytes:
    """10,000 lines in 4.9 MB of JSON, which become 9 MB of UBL."""
    invoice: Any = json.loads((ROOT / "examples/peppol/services.json").read_text())
    line = invoice["lines"][0]
    invoice["lines"] = [
        line | {"name": f"{at:05} " + "Consulting " * 36} for at in range(10_000)
    ]
    invoice["number"] = number
    invoice["issue_date"] = datetime.now(UTC).date().isoformat()
    invoice["payment"]["due_date"] = "2049-01-01"
    return json.dumps(invoice).encode()


def alone(_scene: Scene) -> Load:
    return lambda: "nothing"


def offline_keys(scene: Scene) -> Load:
    """200 offline invoices whose key has 600,000 rounds."""

    def openssl(command: str, given: str = "") -> str:
        words = ["openssl", *command.split()]
        return subprocess.run(
            words, input=given, capture_output=True, text=True, check=True
        ).stdout

    key = openssl("genpkey -algorithm RSA")
    credential = {
        "channel": "PL-KSEF",
        "nip": NIP,
        "token": "any",
        "offline_certificate": openssl(
            "req -x509 -key /dev/stdin -subj /CN=Offline", key
        ),
        "offline_private_key": openssl(
            "pkcs8 -topk8 -iter 600000 -passout pass:secret", key
        ),
        "offline_password": "secret",
    }
    caller, text = scene.client("offline"), ksef_invoice()
    caller.call("/credentials", json.dumps(credential).encode())
    post = functools.partial(caller.send, "/invoices/xml?issued_offline=true")
    bodies = [text.replace(NUMBER, f"OFF/{at}").encode() for at in range(200)]
    return lambda: at_once([functools.partial(post, body) for body in bodies])


def pdfs(scene: Scene) -> Load:
    """50 PDFs of a 10,000-line invoice at once."""
    caller = scene.client("pdfs")
    invoice = caller.call("/invoices", long_invoice("LONG/1"))
    return lambda: at_once([lambda: caller.send(f"/invoices/{invoice['id']}/pdf")] * 50)


def zips(scene: Scene) -> Load:
    """Four ZIPs of 10,000 invoices at once."""
    caller, text = scene.client("zips"), ksef_invoice()

    def pack(batch: int) -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for at in range(10_000):
                archive.writestr(f"{at}.xml", text.replace(NUMBER, f"Z{batch}/{at}"))
        return packed.getvalue()

    calls = [
        functools.partial(caller.send, "/invoices/bulk", pack(at)) for at in range(4)
    ]
    return lambda: at_once(calls)


def corrections(scene: Scene) -> Load:
    """Five invoices of 10,000 lines are cancelled at once."""
    caller, calls = scene.client("corrections"), []
    for at in range(5):
        original = caller.call("/invoices", long_invoice(f"LONG/{at}"))
        cancellation = {
            "number": f"K/{at}",
            "issue_date": original["issue_date"],
            "corrects": [{"id": original["id"]}],
            "correction": {"cancel": True, "reason": "Issued by mistake"},
        }
        calls.append(
            functools.partial(
                caller.send, "/invoices", json.dumps(cancellation).encode()
            )
        )
    return lambda: at_once(calls)


def bodies_of(scene: Scene, clients: int) -> Load:
    callers = [scene.client(f"bodies-{at}") for at in range(clients)]
    body = long_invoice(NUMBER)
    calls = [
        functools.partial(
            callers[at % clients].send,
            "/invoices",
            body.replace(NUMBER.encode(), b"%d" % at),
        )
        for at in range(70)
    ]
    return lambda: at_once(calls)


def bodies(scene: Scene) -> Load:
    """70 bodies of 4.9 MB at once."""
    return bodies_of(scene, clients=1)


def bodies_of_ten(scene: Scene) -> Load:
    """The same from ten clients, which together fill every share."""
    return bodies_of(scene, clients=10)


ROWS = [alone, offline_keys, pdfs, zips, corrections, bodies, bodies_of_ten]

if __name__ == "__main__":
    main(ROWS)
