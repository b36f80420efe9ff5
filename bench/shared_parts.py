"""Rows for `neighbours`: trouble with something that the healthy client needs too.

The row on PostgreSQL needs `psql`, and a server at BENCH_POSTGRES.
"""

import functools
import json
import socketserver
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from neighbours import HEALTHY, Caller, Load, Scene, at_once, main
from pace import ROUTES, Route, archive
from run import NUMBER, ROOT, SELLER, template
from troubled_sellers import LASTING, hand_in_and_wait, others, polish, states, zipped

SLOW_CLIENTS = 300
SEARCHING_CLIENTS = 6


def joins(scene: Scene, name: str, route: Route, **fields: str) -> Caller:
    caller = scene.client(name)
    caller.call("/credentials", json.dumps(route.credential | fields).encode())
    return caller


def healthy_client_uses(scene: Scene, route: Route, **fields: str) -> None:
    joins(scene, HEALTHY, route, **fields)
    text = (ROOT / "examples" / route.example).read_text(encoding="utf-8")
    scene.healthy_invoice = text.replace(route.number, NUMBER)


class BusyRelay(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        self.wfile.write(b"421 4.3.2 Not now\r\n")


def failing_relay(scene: Scene) -> Load:
    """Its own mail relay turns a neighbour away, while the healthy client sends by mail."""
    relay = socketserver.TCPServer(("127.0.0.1", 0), BusyRelay)
    threading.Thread(target=relay.serve_forever, daemon=True).start()
    route = ROUTES["mail"]
    healthy_client_uses(scene, route, smtp_port=scene.smtp_port)
    caller = joins(scene, "failing", route, smtp_port=str(relay.server_address[1]))
    return hand_in_and_wait(caller, archive(route, 200))


def slow_buyers(scene: Scene) -> Load:
    """A neighbour's buyers take 25 s to answer, at the access point that the healthy client's buyer has too."""
    route, count = ROUTES["as4"], 50
    healthy_client_uses(scene, route)
    effect = {"slow_reply": {"by": "25s"}}
    for at in range(count):
        fault = {"effect": effect, "route": route.dispatch, "context": f"9915:b{at}"}
        scene.control("faults", fault)
    return hand_in_and_wait(joins(scene, "slow", route), archive(route, count))


def slow_clients(scene: Scene) -> Load:
    """KSeF takes 25 s for each send of more clients than it has workers."""
    text, effect = template(), {"slow_reply": {"by": "25s"}}
    callers = {it: scene.client(f"slow-{it}") for it in others(SLOW_CLIENTS)}
    for seller, caller in callers.items():
        caller.call("/invoices/xml", polish(seller, text))
    for seller, caller in callers.items():
        while states(caller) != {"accepted": 1}:
            time.sleep(0.2)
        fault = {"effect": effect, "route": "send_invoice", "context": seller}
        scene.control("faults", fault)

    def load() -> str:
        for seller, caller in callers.items():
            caller.call("/invoices/xml", polish(seller, text.replace(NUMBER, "N/2")))
        time.sleep(LASTING / 2)
        waiting = sum(states(it).get("sending", 0) for it in callers.values())
        time.sleep(LASTING / 2)
        return f"{waiting} calls unanswered at once"

    return load


def searches(scene: Scene) -> Load:
    """More clients than the store has readers each search their 20,000 invoices, four times at once."""
    callers = []
    for seller in others(SEARCHING_CLIENTS):
        caller, text = scene.client(f"s{seller}"), template().replace(SELLER, seller)
        for half in "AB":
            texts = (text.replace(NUMBER, f"{half}/{at}") for at in range(10_000))
            caller.call("/invoices/bulk", zipped(it.encode() for it in texts))
        callers.append(caller)
    while any(states(it) != {"accepted": 20_000} for it in callers):
        time.sleep(1)

    def keep_searching(caller: Caller) -> int:
        until, made = time.perf_counter() + LASTING, 0
        while time.perf_counter() < until:
            caller.call("/invoices?q=nowhere")
            made += 1
        return made

    def load() -> str:
        with ThreadPoolExecutor(len(callers) * 4) as pool:
            return f"{sum(pool.map(keep_searching, callers * 4))} searches"

    return load


def locked_account_on_postgresql(scene: Scene) -> Load:
    """Another session keeps a neighbour's account locked, while 60 of its requests wait for the lock."""
    caller, seller, text = scene.client("locked"), others(1)[0], template()
    first = caller.call("/invoices/xml", polish(seller, text))
    bodies = [polish(seller, text.replace(NUMBER, f"L/{at}")) for at in range(30)]
    calls = [functools.partial(caller.send, "/invoices/xml", it) for it in bodies]
    cancel = functools.partial(caller.send, f"/invoices/{first['id']}/cancel", b"{}")
    lock = "SELECT 1 FROM accounts WHERE client = 'locked' FOR UPDATE"
    words = ["psql", scene.database_url, "-c", f"{lock}; SELECT pg_sleep({LASTING})"]

    def load() -> str:
        with subprocess.Popen(words, stdout=subprocess.DEVNULL):
            time.sleep(0.5)
            return at_once(calls + [cancel] * 30)

    return load


if __name__ == "__main__":
    main(
        [
            failing_relay,
            slow_buyers,
            slow_clients,
            searches,
            locked_account_on_postgresql,
        ]
    )
