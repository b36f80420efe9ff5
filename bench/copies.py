"""What copies for buyers and hybrid PDFs cost, beside Python's smtplib on the same relay.

The sandbox has a process of its own, and its relay answers at once.
"""

import argparse
import json
import smtplib
import tempfile
import time
from pathlib import Path
from typing import Any

from run import KWIT, ROOT, Variables, measure, running, site

# Each row's example, and what it changes in it.
ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "No copy": ("copies/consumer.json", {"copy_to_email": None}),
    "A mail": ("copies/consumer.json", {}),
    "Peppol": ("copies/belgium.json", {}),
    "Factur-X by mail": ("factur-x/germany.json", {}),
}


def write_lines(path: Path, example: str, changes: dict[str, Any], count: int) -> None:
    invoice = json.loads((ROOT / "examples" / example).read_text(encoding="utf-8"))
    lines = (invoice | changes | {"number": f"FV-{at}"} for at in range(count))
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")


def resend_with_smtplib(
    relay: str, variables: Variables, folder: Path, count: int
) -> float:
    """It sends one of Kwit's finished mails again and again, and records nothing."""
    measure([KWIT, "sandbox", "mails", str(folder)], variables)
    mail, start = next(folder.iterdir()).read_bytes(), time.perf_counter()
    with smtplib.SMTP(relay) as connection:
        for _ in range(count):
            connection.sendmail("shop@example.com", "klient@example.com", mail)
    return time.perf_counter() - start


def run(name: str, count: int) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        site() as variables,
        running("sandbox", variables, "--smtp", "127.0.0.1:0") as sandbox,
    ):
        invoices = Path(scratch) / "invoices.jsonl"
        write_lines(invoices, *ROWS[name], count)
        host, port = sandbox["smtp"].split(":")
        variables |= {
            "KWIT_MAIL__SMTP_HOST": host,
            "KWIT_MAIL__SMTP_PORT": port,
            "KWIT_MAIL__SMTP_TLS": "off",
            "KWIT_MAIL__FROM": "shop@example.com",
        }
        logo = str(ROOT / "examples/copies/logo.png")
        measure([KWIT, "clients", "update", "local", "--logo", logo], variables)
        cost, last = measure(
            [KWIT, "send", str(invoices), "--timeout", "1h"], variables
        )
        print(f"{name}: {cost}; {last}")
        if name == "A mail":
            mails = Path(scratch) / "mails"
            seconds = resend_with_smtplib(sandbox["smtp"], variables, mails, count)
            print(f"smtplib: {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    arguments = parser.parse_args()
    for row in arguments.rows:
        run(row, arguments.count)
