"""An accounting office's bad day: 50 clients, five channels, bad files, an outage and two kills.

Some invoices have a copy for the buyer, and one further client receives on all five channels.
It runs the release binary, and holds Kwit's account against the sandbox's ledger.
"""

import argparse
import collections
import json
import os
import subprocess
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import office_judge as judge
from office_month import BUYER, Client, clients, month
from run import KWIT, OPENER, Variables, running, site

OUTAGE = {"effect": {"http_error": {"status": 503}}, "duration": "90s"}
# Longer than a lease, so that a killed node's work has been taken over.
QUIET_SECONDS = 100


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

    def listed(self, path: str) -> list[Any]:
        page = self.call(f"{path}?limit=1000")
        items = page["items"]
        while page["next"]:
            page = self.call(f"{path}?limit=1000&cursor={page['next']}")
            items += page["items"]
        return list(items)

    def open(self, everyone: list[Client]) -> None:
        for client in everyone:
            self.kwit(
                f"clients create {client.name} --tax-id {client.seller['tax_id']} "
                f"--mail-from {client.name}@example.com"
            )
        secret = Path(self.environment["KWIT_DATA_DIR"]) / "secret"
        secret.write_text("sandbox")
        self.kwit("clients create buyer")
        for flags in BUYER:
            self.kwit(
                f"credentials add --client buyer --sync {flags.format(secret=secret)}"
            )

    def fetch(self) -> None:
        """The buyer presses "Sync now" rather than wait a quarter of an hour."""
        call(f"{self.url}/inbox/sync?client=buyer", self.key, b"")

    def await_fetched(self) -> None:
        """Syncs until each source has had one whole run that began after this call."""
        self.kwit("inbox --client buyer --number none --timeout 20m")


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

    office.open(everyone)
    with ThreadPoolExecutor(4) as pool:
        # Channels mixed, so that each is busy when something goes wrong.
        order = sorted(everyone, key=lambda client: int(client.name.rpartition("-")[2]))
        uploads = [pool.submit(office.upload, client, each) for client in order]
        await_accepted(0.05)
        office.fetch()
        call(f"{sandbox}/sandbox/faults", body=json.dumps(OUTAGE).encode())
        note("every network is down")
        time.sleep(2)
        restart()
        acknowledged = [id for upload in uploads for id in upload.result()]
    note("all handed in")
    await_accepted(0.8)
    office.fetch()
    time.sleep(2)
    restart()
    states, changed = office.states(), time.monotonic()
    while set(states) != {"accepted"} and time.monotonic() - changed < QUIET_SECONDS:
        time.sleep(1)
        if (now := office.states()) != states:
            states, changed = now, time.monotonic()
    print(f"{changed - start:4.0f} s  the last change: {states}")

    office.await_fetched()
    note("all fetched")

    invoices, inbox = office.listed("/invoices"), office.listed("/inbox")
    left = collections.Counter(
        (it["channel"], it["state"], (it["problem"] or {}).get("code"))
        for it in invoices
        if it["state"] != "accepted"
    )
    left.update(
        ("copy", copy["state"], (copy["problem"] or {}).get("code"))
        for it in invoices
        for copy in it["copies"]
    )
    left.update(("inbox", it["channel"], "") for it in inbox)
    for kind, count in sorted(left.items(), key=str):
        print(f"{count:6}", *kind)
    ledger = call(f"{sandbox}/sandbox/ledger")
    taken = judge.taken_in(ledger)
    faults = judge.sending(acknowledged, invoices, taken) + judge.quotas(ledger)
    faults += judge.copying(invoices, taken) + judge.receiving(inbox, taken)
    if faults:
        raise SystemExit("\n".join(faults[:20]))
    print(f"{total:,} acknowledged: none lost, none taken in twice, no 429")
    print(f"{len(inbox):,} received: none missing, none twice")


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
