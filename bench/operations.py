"""What monitoring costs with thousands of sellers, and how a server bears a hung PostgreSQL.

`monitoring` runs on SQLite, or with --postgres on a new database of the server that BENCH_POSTGRES names.
`hang` always needs that server. It stops a proxy of its own, and leaves the server alone.
"""

import argparse
import contextlib
import http.client
import itertools
import json
import os
import select
import socket
import socketserver
import subprocess
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from office_month import weighted
from run import KWIT, NUMBER, SELLER, Api, Variables, postgres, running, site, template

PAGES = ("/metrics", "/limits", "/console")
CALLS_A_PAGE = 10
# Long enough for every periodic scan to come round.
IDLE_SECONDS = 60


class Server:
    """`kwit serve`, with its process at hand."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        self.process, self.printed = process, json.loads(process.stdout.readline())
        self.headers = {"Authorization": f"Bearer {self.printed['key']}"}

    def request(self, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        address = self.printed["url"].removeprefix("http://")
        with contextlib.closing(http.client.HTTPConnection(address)) as connection:
            connection.request("POST" if body else "GET", path, body, self.headers)
            reply = connection.getresponse()
            if cookie := reply.getheader("Set-Cookie"):
                self.headers["Cookie"] = cookie.partition(";")[0]
            return reply.status, reply.read()

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def serving(variables: Variables) -> Iterator[Server]:
    words = [KWIT, "serve", "--json", "--listen", "127.0.0.1:0"]
    environment = os.environ | variables | {"KWIT_LOG__LEVEL": "off"}
    with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


def nips(count: int) -> list[str]:
    stems = (str(stem) for stem in itertools.count(777_000_000))
    made = (f"{stem}{weighted(stem, '657234567') % 11}" for stem in stems)
    return list(itertools.islice((nip for nip in made if len(nip) == 10), count))


def wait_until(is_done: Callable[[], bool], pause: float) -> float:
    start = time.perf_counter()
    while not is_done():
        time.sleep(pause)
    return time.perf_counter() - start


def show_costs(server: Server, state: str) -> None:
    before = server.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    idle = (server.cpu_seconds() - before) / IDLE_SECONDS
    print(f"{state}: the periodic scans take {idle:.1%} of a core", flush=True)
    for path in PAGES:
        before, start = server.cpu_seconds(), time.perf_counter()
        for _ in range(CALLS_A_PAGE):
            status, page = server.request(path)
            assert status == 200, (path, status)
        cpu = (server.cpu_seconds() - before) / CALLS_A_PAGE
        seconds = (time.perf_counter() - start) / CALLS_A_PAGE
        size = len(page) / 1e6
        print(f"  {path}: {cpu:.3f} s of CPU, {seconds:.3f} s, {size:.2f} MB")


def monitoring(count: int, database_url: str) -> None:
    """Each seller is a client of its own. All send one invoice, and then a 429 holds their next."""
    sellers, text = nips(count), template()
    with (
        site() as network,
        running("sandbox", network) as sandbox,
        site(
            KWIT_KSEF__URL=f"{sandbox['url']}/v2",
            KWIT_API__BUDGETS="off",
            KWIT_DATABASE_URL=database_url,
        ) as variables,
        serving(variables) as server,
    ):

        def hand_in(number: str) -> None:
            api = Api(server.printed)
            for nip in sellers:
                invoice = text.replace(NUMBER, number).replace(SELLER, nip)
                api.call(f"/invoices/xml?mode=online&client=c{nip}", invoice.encode())

        def in_state(state: str) -> int:
            return int(Api(server.printed).call("/summary")["states"][state])

        def all_are_held() -> bool:
            backlogs = Api(server.printed).call("/limits")["backlogs"]
            return sum(it["drain_seconds"] > 60 for it in backlogs) == count

        api = Api(server.printed)
        for nip in sellers:
            api.call("/clients", json.dumps({"name": f"c{nip}"}).encode())
        server.request(f"/console/sign-in?key={server.printed['key']}")
        hand_in("1")
        wait_until(lambda: in_state("accepted") == count, 2)
        pause = {"effect": {"throttle": {"retry_after": 7200}}, "route": "send_invoice"}
        faults = Api(sandbox | {"key": ""})
        show_costs(server, f"{count:,} sellers that have sent")
        faults.call("/sandbox/faults", json.dumps(pause).encode())
        hand_in("2")
        wait_until(all_are_held, 5)
        show_costs(server, f"{count:,} sellers with a backlog")


class Proxy(socketserver.ThreadingTCPServer):
    """A connection that it has stopped forwarding stays open and silent for good."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, url: str) -> None:
        super().__init__(("127.0.0.1", 0), Relay)
        parts = urllib.parse.urlsplit(url)
        self.target = (parts.hostname, parts.port or 5432)
        host = parts.netloc.rpartition("@")[2]
        self.url = url.replace(host, f"127.0.0.1:{self.server_address[1]}")
        self.stops_those_opened_before = 0.0
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Relay(socketserver.BaseRequestHandler):
    server: Proxy

    def handle(self) -> None:
        opened_at = time.monotonic()
        with socket.create_connection(self.server.target) as target:
            other = {self.request: target, target: self.request}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with contextlib.suppress(OSError):
                while True:
                    source = select.select(other, [], [])[0][0]
                    if opened_at < self.server.stops_those_opened_before:
                        threading.Event().wait()
                    if not (data := source.recv(1 << 16)):
                        return
                    other[source].sendall(data)


def hang(database_url: str) -> None:
    proxy, text, numbers = Proxy(database_url), template(), itertools.count()
    with site(KWIT_DATABASE_URL=proxy.url) as variables, serving(variables) as server:

        def post() -> int:
            invoice = text.replace(NUMBER, f"FV/{next(numbers)}")
            return server.request("/invoices/xml", invoice.encode())[0]

        def timed(at: int) -> tuple[int, float]:
            time.sleep(at / 10)
            start = time.perf_counter()
            status = post() if at % 2 else server.request("/invoices")[0]
            return status, time.perf_counter() - start

        def load(state: str) -> None:
            with ThreadPoolExecutor(150) as pool:
                answers = list(pool.map(timed, range(150)))
            statuses = sorted({status for status, _ in answers})
            longest = max(seconds for _, seconds in answers)
            print(f"{state}: {statuses}, the slowest of 150 in {longest:.1f} s")

        load("Healthy")
        proxy.stops_those_opened_before = float("inf")
        load("Hung")
        proxy.stops_those_opened_before = time.monotonic()
        seconds = wait_until(lambda: post() == 202, 0.1)
        print(f"New connections work again: an invoice is taken after {seconds:.1f} s")
        load("Recovered")
        proxy.stops_those_opened_before = time.monotonic()
        load("Only the open connections are frozen")
        assert post() == 202
        proxy.stops_those_opened_before = float("inf")
        server.process.terminate()
        seconds = wait_until(lambda: server.process.poll() is not None, 0.05)
        code = server.process.returncode
        print(f"SIGTERM while hung: exit status {code} after {seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=("monitoring", "hang"))
    parser.add_argument("--sellers", type=int, default=5000)
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args()
    on_postgres = arguments.postgres or arguments.name == "hang"
    with postgres() if on_postgres else contextlib.nullcontext("") as url:
        if arguments.name == "hang":
            hang(url)
        else:
            monitoring(arguments.sellers, url)


if __name__ == "__main__":
    main()
