"""The clients of `office`, and the files that they hand in."""

import io
import json
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from run import ROOT

# Channel: its example, and how many clients use it.
CHANNELS = {
    "PL-KSEF": ("json/01-domestic.json", 34),
    "RO-EFACTURA": ("ro/services.json", 4),
    "FR-PA": ("fr/services.json", 4),
    "PEPPOL": ("peppol/services.json", 4),
    "DE-XRECHNUNG": ("de/public-buyer.json", 4),
}
MAILBOX = "rechnungen@einkauf.example"
COPY_DOMAIN = "copies.example"
# The credentials with which one further client fetches what the others send to their examples' buyers.
BUYER = [
    "--nip 1111111111 --token-file {secret}",
    "--cif 987456126 --client-id a --client-secret-file {secret} --refresh-token-file {secret}",
    "--siren 987654324 --client-id 987654324 --client-secret-file {secret}",
    "--channel PEPPOL --tax-id BE0888888895 --access-point peppyrus --api-key-file {secret}",
    f"--tax-id DE888888884 --imap-host sandbox.invalid --imap-tls off --imap-user {MAILBOX} --imap-password-file {{secret}}",
]


@dataclass
class Client:
    name: str
    channel: str
    seller: dict[str, str]


def weighted(digits: str, weights: str) -> int:
    return sum(int(a) * int(b) for a, b in zip(digits, weights, strict=True))


def seller(channel: str, serial: int) -> dict[str, str] | None:
    """Made-up ids with sound check digits, if this serial number has any."""
    if channel == "PL-KSEF":
        stem = f"999000{serial:03}"
        check = weighted(stem, "657234567") % 11
        return {"tax_id": f"PL{stem}{check}"} if check < 10 else None
    if channel == "RO-EFACTURA":
        stem = f"999000{serial:03}"
        return {"tax_id": f"RO{stem}{weighted(stem, '753217532') * 10 % 11 % 10}"}
    if channel == "FR-PA":
        stem = f"99900{serial:03}"
        doubled = "".join(str(int(d) * (1 + at % 2)) for at, d in enumerate(stem))
        siren = f"{stem}{-sum(map(int, doubled)) % 10}"
        return {"tax_id": f"FR{(12 + 3 * (int(siren) % 97)) % 97:02}{siren}"}
    if channel == "PEPPOL":
        stem = f"09990{serial:03}"
        number = f"{stem}{97 - int(stem) % 97:02}"
        return {"tax_id": f"BE{number}", "endpoint": f"0208:{number}"}
    stem, product = f"99900{serial:03}", 10
    for digit in stem:
        product = ((int(digit) + product) % 10 or 10) * 2 % 11
    tax_id = f"DE{stem}{(11 - product) % 10}"
    return {"tax_id": tax_id, "endpoint": f"9930:{tax_id}"}


def clients() -> list[Client]:
    made = []
    for channel, (_, count) in CHANNELS.items():
        sellers = [it for serial in range(99) if (it := seller(channel, serial))]
        for at, own in enumerate(sellers[:count]):
            made.append(Client(f"{channel.lower()}-{at}", channel, own))
    return made


def invoice(client: Client, at: int) -> Any:
    """The end of its number says which copy it has, if any."""
    example, ending = CHANNELS[client.channel][0], ""
    if client.channel == "PL-KSEF" and at % 20 == 0:
        example, ending = "copies/belgium.json", "-abroad"
    elif client.channel == "PL-KSEF" and at % 20 == 10:
        ending = "-mailed"
    made = json.loads((ROOT / "examples" / example).read_text())
    made["number"] = f"{client.name}-{at}{ending}"
    made["seller"] |= client.seller
    made["issue_date"] = datetime.now(UTC).date().isoformat()
    made["payment"]["due_date"] = "2049-01-01"
    if ending == "-mailed":
        made["copy_to_email"] = f"{made['number']}@{COPY_DOMAIN}"
    if client.channel == "DE-XRECHNUNG":
        made["buyer"]["endpoint"] = f"EM:{MAILBOX}" if at % 2 else "0208:0888888895"
    return made


def month(client: Client, count: int) -> bytes:
    """A ZIP of `count` sound invoices and five bad files."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for at in range(count):
            archive.writestr(f"{at}.json", json.dumps(invoice(client, at)))
        last = invoice(client, count - 1)
        archive.writestr("cut-short.json", json.dumps(last)[:200])
        archive.writestr("empty.xml", "")
        archive.writestr("scan.pdf", b"%PDF-1.4\n\xff\xfe")
        archive.writestr("no-lines.json", json.dumps(last | {"lines": []}))
        last["lines"][0]["quantity"] = "7"
        last.pop("totals", None)
        archive.writestr("number-used-twice.json", json.dumps(last))
    return packed.getvalue()
