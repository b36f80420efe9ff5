"""Measures how long a healthy client waits beside a neighbour's load, on the real binary.

A row is a function that takes a `Scene`, sets the neighbour up, and returns the load. While the load
runs, a healthy client hands in invoices. docs/how-it-works/performance.md gives the method.
"""

import argparse
import collections
import contextlib
import http.client
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from run import (
    NUMBER,
    OPENER,
    SELLER,
    Api,
    Variables,
    postgres,
    running,
    site,
    template,
)

ACCEPTED_WITHIN = 5.0
INTAKE_WITHIN = 0.25
# The healthy client hands in one invoice this often, for at least `SHORTEST` seconds.
EVERY = 0.1
SHORTEST = 3.0
# KSeF's quota lets one seller send only so often, so only this many of them are followed to their verdict.
FOLLOWED = 10
GIVE_UP = 120.0
HEALTHY = "healthy"


@dataclass
class Answer:
    status: int
    retry_after: str | None
    body: bytes


class Caller:
    """One client's key. Each call has a connection of its own, so threads can share a caller."""

    def __init__(self, url: str, key: str) -> None:
        self.address, self.key = url.removeprefix("http://"), key

    def send(self, path: str, body: bytes | None = None) -> Answer:
        with contextlib.closing(http.client.HTTPConnection(self.address)) as link:
            headers = {"Authorization": f"Bearer {self.key}"}
            link.request("GET" if body is None else "POST", path, body, headers)
            reply = link.getresponse()
            return Answer(reply.status, reply.getheader("Retry-After"), reply.read())

    def call(self, path: str, body: bytes | None = None) -> Any:
        """A call that must succeed."""
        answer = self.send(path, body)
        if answer.status >= 300:
            raise SystemExit(f"{path}: {answer.status} {answer.body[:1000]!r}")
        return json.loads(answer.body)


@dataclass
class Scene:
    """A `kwit serve` whose networks are a `kwit sandbox` in another process."""

    server: dict[str, str]
    sandbox_url: str
    smtp_port: str
    # Empty on SQLite.
    database_url: str
    # What the healthy client hands in, with `NUMBER` for its number. A row may replace it.
    healthy_invoice: str

    def client(self, name: str) -> Caller:
        wanted = {"client": name, "scopes": ["submit", "read", "admin"]}
        made = Api(self.server).call("/keys", json.dumps(wanted).encode())
        return Caller(self.server["url"], made["key"])

    def control(self, path: str, body: object = None) -> Any:
        """Calls the sandbox's control API, such as `faults` or `ledger`."""
        data = None if body is None else json.dumps(body).encode()
        with OPENER.open(f"{self.sandbox_url}/sandbox/{path}", data) as reply:
            return json.loads(reply.read() or "null")

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.server['pid']}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


# A load ends by itself, and says what became of it.
Load = Callable[[], str]
Row = Callable[[Scene], Load]


def at_once(calls: Sequence[Callable[[], Answer]]) -> str:
    """Makes all the calls together, and counts their statuses."""
    with ThreadPoolExecutor(len(calls)) as pool:
        answers = list(pool.map(lambda call: call(), calls))
    if any(it.status == 503 and not it.retry_after for it in answers):
        raise SystemExit("a 503 came without Retry-After")
    counts = collections.Counter(it.status for it in answers)
    return ", ".join(f"{count} x {status}" for status, count in sorted(counts.items()))


def sellers() -> Iterator[str]:
    """Made-up NIPs with sound check digits."""
    for serial in range(1_000_000):
        stem = f"998{serial:06}"
        check = sum(int(a) * int(b) for a, b in zip(stem, "657234567")) % 11
        if check < 10:
            yield f"{stem}{check}"


class HealthyClient:
    def __init__(self, scene: Scene) -> None:
        self.caller, self.scene = scene.client(HEALTHY), scene
        self.timed_seller = next(sellers())
        self.intake_seconds: list[float] = []
        # The sandbox makes its keys on first use, and the seller has to log in.
        self.until_accepted("first")

    def hand_in(self, number: str, seller: str) -> Any:
        text = self.scene.healthy_invoice.replace(NUMBER, number).replace(
            SELLER, seller
        )
        return self.caller.call("/invoices/xml", text.encode())

    def until_accepted(self, number: str) -> float:
        start = time.perf_counter()
        invoice = self.hand_in(number, SELLER)
        while invoice["state"] != "accepted":
            if time.perf_counter() - start > GIVE_UP:
                return math.inf
            time.sleep(0.02)
            invoice = self.caller.call(f"/invoices/{invoice['id']}")
        return time.perf_counter() - start

    def time_intake(self, number: str) -> None:
        start = time.perf_counter()
        self.hand_in(number, self.timed_seller)
        self.intake_seconds.append(time.perf_counter() - start)

    def beside(self, load: Future[str]) -> tuple[float, float]:
        """Gives the worst time until `accepted`, and the 99th percentile of intake."""
        start = time.perf_counter()
        calls, followed = list[Future[None]](), list[Future[float]]()
        # Calls go by the clock and do not wait for each other, or a stall would count only once.
        with ThreadPoolExecutor(256) as pool:
            while (spent := time.perf_counter() - start) < SHORTEST or not load.done():
                time.sleep(EVERY)
                calls.append(pool.submit(self.time_intake, f"T/{len(calls)}"))
                if len(followed) < FOLLOWED and spent >= 0.25 * len(followed) ** 2:
                    number = f"F/{len(followed)}"
                    followed.append(pool.submit(self.until_accepted, number))
        for call in calls:
            call.result()
        ordered = sorted(self.intake_seconds)
        worst = max(it.result() for it in followed)
        return worst, ordered[math.ceil(0.99 * len(ordered)) - 1]


def network_settings(url: str) -> Variables:
    return {
        "KWIT_KSEF__URL": f"{url}/v2",
        "KWIT_ANAF__URL": f"{url}/anaf/FCTEL/rest",
        "KWIT_FR_PA__TOKEN_URL": f"{url}/fr-pa/oauth2/token",
        "KWIT_FR_PA__URL": f"{url}/fr-pa/afnor-flow/v1",
        "KWIT_PEPPOL__DNS": f"{url}/peppol/dns-query",
    }


def measure(row: Row) -> bool:
    """Prints the row's line, and says whether the healthy client was served in time."""
    needs_postgres = row.__name__.endswith("_on_postgresql")
    with (
        site() as network,
        running("sandbox", network, "--smtp", "127.0.0.1:0") as sandbox,
        postgres() if needs_postgres else contextlib.nullcontext("") as database_url,
    ):
        settings = network_settings(sandbox["url"])
        settings["KWIT_DATABASE_URL"] = database_url
        with (
            site(KWIT_API__BUDGETS="off", **settings) as variables,
            running("serve", variables) as server,
            ThreadPoolExecutor(1) as pool,
        ):
            smtp_port = sandbox["smtp"].split(":")[1]
            scene = Scene(server, sandbox["url"], smtp_port, database_url, template())
            healthy, load = HealthyClient(scene), row(scene)
            start = time.perf_counter()
            loaded = pool.submit(
                lambda: f"{load()} in {time.perf_counter() - start:.1f} s"
            )
            accepted, intake = healthy.beside(loaded)
            print(
                f"{row.__name__}: accepted within {accepted:.2f} s, intake p99 {intake * 1000:.0f} ms "
                f"of {len(healthy.intake_seconds)}, peak {scene.peak_megabytes():.0f} MB; "
                f"the neighbour: {loaded.result()}",
                flush=True,
            )
    return accepted <= ACCEPTED_WITHIN and intake < INTAKE_WITHIN


def main(rows: Sequence[Row]) -> None:
    by_name = {row.__name__: row for row in rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of: {', '.join(by_name)}"
    )
    late = [
        name
        for name in parser.parse_args().names or by_name
        if not measure(by_name[name])
    ]
    if late:
        raise SystemExit(
            f"the healthy client waited too long beside: {', '.join(late)}"
        )
