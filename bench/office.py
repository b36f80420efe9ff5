"""An accounting office's bad day: 50 clients, five channels, bad files, an outage and two kills.

It runs the release binary, and holds Kwit's account against the sandbox's ledger.
"""

import argparse
import collections
import io
import json
import os
import subprocess
import time
import urllib.error
import urllib.request
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from run import KWIT, ROOT, Variables, running, site

OUTAGE = {"effect": {"http_error": {"status": 503}}, "duration": "90s"}
# Longer than a lease, so that a killed node's work has been taken over.
QUIET_SECONDS = 100
# Channel: its example, and how many clients use it.
CHANNELS = {
    "PL-KSEF": ("json/01-domestic.json", 34),
    "RO-EFACTURA": ("ro/services.json", 4),
    "FR-PA": ("fr/services.json", 4),
    "PEPPOL": ("peppol/services.json", 4),
    "DE-XRECHNUNG": ("de/public-buyer.json", 4),
}
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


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


def month(client: Client, count: int) -> bytes:
    """A ZIP of `count` sound invoices and five bad files."""
    invoice = json.loads((ROOT / "examples" / CHANNELS[client.channel][0]).read_text())
    invoice["seller"] |= client.seller
    invoice["issue_date"] = datetime.now(UTC).date().isoformat()
    invoice["payment"]["due_date"] = "2049-01-01"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for at in range(count):
            if client.channel == "DE-XRECHNUNG" and at == count // 2:
                invoice["buyer"]["endpoint"] = "EM:rechnung@einkauf.example"
            invoice["number"] = f"{client.name}-{at}"
            archive.writestr(f"{at}.json", json.dumps(invoice))
        text = json.dumps(invoice)
        archive.writestr("cut-short.json", text[:200])
        archive.writestr("empty.xml", "")
        archive.writestr("scan.pdf", b"%PDF-1.4\n\xff\xfe")
        archive.writestr("no-lines.json", json.dumps(invoice | {"lines": []}))
        invoice["lines"][0]["quantity"] = "7"
        invoice.pop("totals", None)
        archive.writestr("number-used-twice.json", json.dumps(invoice))
    return packed.getvalue()


def call(url: str, key: str = "", body: bytes | None = None) -> Any:
    request = urllib.request.Request(url, body, {"Authorization": f"Bearer {key}"})
    with OPENER.open(request, timeout=600) as reply:
        return json.loads(reply.read() or "null")


class Office:
    def __init__(self, variables: Variables) -> None:
        self.environment = os.environ | variables
        self.key = self.kwit("keys create --scopes submit,read,admin")
        self.start()

    def kwit(self, words: str) -> str:
        command = [KWIT, *words.split()]
        return subprocess.check_output(command, env=self.environment, text=True).strip()

    def start(self) -> None:
        command = [KWIT, "serve", "--json", "--listen", "127.0.0.1:0"]
        self.server = subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE
        )
        assert self.server.stdout
        self.url = json.loads(self.server.stdout.readline())["url"]

    def kill(self) -> None:
        self.server.kill()
        self.server.wait()

    def call(self, path: str) -> Any:
        return call(self.url + path, self.key)

    def states(self) -> dict[str, int]:
        return {k: n for k, n in self.call("/summary")["states"].items() if n}

    def upload(self, client: Client, count: int) -> list[str]:
        """Hands a month in, again after any failure, and gives the acknowledged ids."""
        archive = month(client, count)
        while True:
            try:
                path = f"/invoices/bulk?client={client.name}"
                items = call(self.url + path, self.key, archive)["items"]
                break
            except urllib.error.HTTPError as error:
                if error.code not in (429, 503):
                    raise SystemExit(f"{client.name}: {error.read()!r}") from error
            except OSError:
                pass
            time.sleep(0.5)
        taken = [item["invoice"]["id"] for item in items if "invoice" in item]
        if len(taken) != count or len(items) != count + 5:
            raise SystemExit(f"{client.name}: {len(taken)} taken, first: {items[0]}")
        return taken

    def invoices(self) -> list[Any]:
        page = self.call("/invoices?limit=1000")
        invoices = page["items"]
        while page["next"]:
            page = self.call(f"/invoices?limit=1000&cursor={page['next']}")
            invoices += page["items"]
        return list(invoices)


def copies(ledger: Any) -> collections.Counter[str]:
    """How often the networks took each number in."""
    taken = ledger["copies"] + ledger["anaf"] + ledger["fr_pa"] + ledger["hand_offs"]
    taken += [message for message in ledger["peppol"] if message["delivered"]]
    taken += [file for mail in ledger["mails"] for file in mail["attachments"]]
    return collections.Counter(copy["number"] for copy in taken)


def judge(acknowledged: list[str], invoices: list[Any], ledger: Any) -> list[str]:
    taken, faults = copies(ledger), []
    if sorted(acknowledged) != sorted(invoice["id"] for invoice in invoices):
        faults.append("the stored invoices are not the acknowledged ones")
    faults += [f"{number} came {n} times" for number, n in taken.items() if n > 1]
    for invoice in invoices:
        if invoice["state"] == "accepted" and invoice["number"] not in taken:
            faults.append(f"{invoice['number']} is accepted, but never came")
    throttled = [call["route"] for call in ledger["calls"] if call["throttle"]]
    return faults + [f"a 429 on {route}" for route in throttled]


def day(office: Office, sandbox: str, each: int) -> None:
    everyone, start = clients(), time.monotonic()
    total = each * len(everyone)

    def note(what: str) -> None:
        print(
            f"{time.monotonic() - start:4.0f} s  {what}: {office.states()}", flush=True
        )

    def await_accepted(share: float) -> None:
        while office.states().get("accepted", 0) < total * share:
            time.sleep(0.05)

    def restart() -> None:
        office.kill()
        office.start()
        note("killed")

    for client in everyone:
        office.kwit(f"clients create {client.name} --tax-id {client.seller['tax_id']}")
    with ThreadPoolExecutor(4) as pool:
        # Channels mixed, so that each is busy when something goes wrong.
        order = sorted(everyone, key=lambda client: int(client.name.rpartition("-")[2]))
        uploads = [pool.submit(office.upload, client, each) for client in order]
        await_accepted(0.05)
        call(f"{sandbox}/sandbox/faults", body=json.dumps(OUTAGE).encode())
        note("every network is down")
        time.sleep(2)
        restart()
        acknowledged = [id for upload in uploads for id in upload.result()]
    note("all handed in")
    await_accepted(0.8)
    restart()
    states, changed = office.states(), time.monotonic()
    while set(states) != {"accepted"} and time.monotonic() - changed < QUIET_SECONDS:
        time.sleep(1)
        if (now := office.states()) != states:
            states, changed = now, time.monotonic()
    print(f"{changed - start:4.0f} s  the last change: {states}")

    invoices = office.invoices()
    left = collections.Counter(
        (it["channel"], it["state"], (it["problem"] or {}).get("code"))
        for it in invoices
        if it["state"] != "accepted"
    )
    for kind, count in sorted(left.items(), key=str):
        print(f"{count:6}", *kind)
    faults = judge(acknowledged, invoices, call(f"{sandbox}/sandbox/ledger"))
    if faults:
        raise SystemExit("\n".join(faults[:20]))
    print(f"{total:,} acknowledged: none lost, none taken in twice, no 429")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=400, help="invoices a client")
    arguments = parser.parse_args()
    # The sandbox process shares its file with the server's own, and only scripts faults.
    with site() as variables, running("sandbox", variables) as sandbox:
        office = Office(variables)
        try:
            day(office, sandbox["url"], arguments.each)
        finally:
            office.kill()


if __name__ == "__main__":
    main()
