"""Rows for `neighbours`: sellers whose calls fail or are slow, and sellers that come as a crowd."""

import datetime
import io
import itertools
import json
import time
import zipfile
from collections.abc import Iterable
from typing import Any

from neighbours import Caller, Load, Scene, main, sellers
from run import NUMBER, ROOT, SELLER, template

LASTING = 22.0
CROWD = 5000
LOGIN_QUOTA = 54


def others(count: int) -> list[str]:
    """The first seller is the healthy client's."""
    return list(itertools.islice(sellers(), 1, count + 1))


def polish(seller: str, text: str) -> bytes:
    return text.replace(NUMBER, "N/1").replace(SELLER, seller).encode()


def romanian(serial: int) -> bytes:
    stem = str(777_000_000 + serial)
    check = sum(int(a) * int(b) for a, b in zip(stem, "753217532")) * 10 % 11 % 10
    text = (ROOT / "crates/simulation/templates/ro/domestic.xml").read_text()
    text = text.replace("2026-12-22", str(datetime.datetime.now(datetime.UTC).date()))
    return text.replace("9999999994", f"{stem}{check}").encode()


def zipped(documents: Iterable[bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for serial, document in enumerate(documents):
            archive.writestr(f"{serial}.xml", document)
    return file.getvalue()


def states(caller: Caller) -> dict[str, int]:
    counts: dict[str, int] = caller.call("/summary")["states"]
    return {state: count for state, count in counts.items() if count}


def hand_in_and_wait(caller: Caller, archive: bytes) -> Load:
    def load() -> str:
        caller.call("/invoices/bulk", archive)
        time.sleep(LASTING)
        return json.dumps(states(caller))

    return load


def failing(scene: Scene, count: int) -> Load:
    text = template()
    for seller in others(count):
        effect = {"http_error": {"status": 500}}
        scene.control(
            "faults", {"effect": effect, "route": "send_invoice", "context": seller}
        )
    documents = [polish(seller, text) for seller in others(count)]
    return hand_in_and_wait(scene.client("failing"), zipped(documents))


def slow_anaf(scene: Scene, seconds: int) -> Load:
    effect = {"slow_reply": {"by": f"{seconds}s"}}
    scene.control("faults", {"effect": effect, "network": "anaf"})
    return hand_in_and_wait(scene.client("slow"), zipped(map(romanian, range(40))))


def failing_5(scene: Scene) -> Load:
    return failing(scene, 5)


def failing_20(scene: Scene) -> Load:
    return failing(scene, 20)


def anaf_in_5_s(scene: Scene) -> Load:
    return slow_anaf(scene, 5)


def anaf_in_25_s(scene: Scene) -> Load:
    return slow_anaf(scene, 25)


def refused_backlog(scene: Scene) -> Load:
    """A credential is refused while 20,000 invoices wait for it."""
    caller, seller = scene.client("refused"), others(1)[0]
    credential = {"channel": "PL-KSEF", "nip": seller, "token": "any"}
    made = caller.call("/credentials", json.dumps(credential).encode())
    pause = {"throttle": {"retry_after": 3600}}
    scene.control("faults", {"effect": pause, "route": "open_batch", "context": seller})
    text = template().replace(SELLER, seller)
    for half in "AB":
        texts = (text.replace(NUMBER, f"{half}/{at}") for at in range(10_000))
        caller.call("/invoices/bulk?mode=batch", zipped(it.encode() for it in texts))
    refusal = {"login_status": {"code": 450}}
    scene.control("faults", {"effect": refusal, "context": seller})

    def load() -> str:
        caller.call(f"/credentials/{made['id']}/test", b"{}")
        return json.dumps(states(caller))

    return load


def logins(scene: Scene, urgent: set[str], since: datetime.datetime) -> str:
    """How fully the logins used the address's quota, and how many overtook the `urgent` sellers after `since`."""
    calls: list[dict[str, Any]] = scene.control("ledger")["calls"]
    calls = [call for call in calls if call["group"] == "anonymous"]
    redeemed = [call for call in calls if call["route"] == "redeem"]
    order = [
        call["context"]
        for call in redeemed
        if datetime.datetime.fromisoformat(call["at"]) > since
    ]
    # The first login is the healthy client's, from before the crowd.
    start, end = (datetime.datetime.fromisoformat(calls[at]["at"]) for at in (5, -1))
    pace = (len(calls) - 5) / (end - start).total_seconds()
    last = max(at for at, seller in enumerate(order) if seller in urgent)
    return (
        f"{len(calls) / len(redeemed):.2f} calls a login, {pace / LOGIN_QUOTA:.0%} of the quota, "
        f"{sum(call['status'] == 429 for call in calls)} x 429, "
        f"{sum(seller not in urgent for seller in order[:last])} ahead of the {len(urgent)} with the nearest deadline"
    )


def crowd_of(scene: Scene, clients: int) -> Load:
    text, names = template(), others(CROWD)
    today = text.partition("<P_1>")[2][:10]
    earlier = datetime.date.fromisoformat(today) - datetime.timedelta(days=7)
    # They are handed in last.
    urgent = set(names[-CROWD // 10 :])
    old = text.replace(f"<P_1>{today}", f"<P_1>{earlier}")
    documents = [polish(seller, old if seller in urgent else text) for seller in names]
    each, latecomer = CROWD // clients, scene.client("latecomer")
    uploads = [
        (scene.client(f"crowd-{at}"), zipped(documents[at * each : (at + 1) * each]))
        for at in range(clients)
    ]

    def load() -> str:
        for caller, body in uploads:
            caller.call("/invoices/bulk", body)
        handed_in = datetime.datetime.now(datetime.UTC)
        start = time.perf_counter()
        latecomer.call("/invoices/xml", polish(others(CROWD + 1)[-1], old))
        while states(latecomer) != {"accepted": 1}:
            time.sleep(0.1)
        waited = time.perf_counter() - start
        for caller, _ in uploads:
            while states(caller) != {"accepted": each}:
                time.sleep(1)
        return f"{logins(scene, urgent, handed_in)}; a new client with that deadline too took {waited:.1f} s"

    return load


def crowd_of_one_client(scene: Scene) -> Load:
    return crowd_of(scene, 1)


def crowd_of_500_clients(scene: Scene) -> Load:
    return crowd_of(scene, 500)


if __name__ == "__main__":
    main(
        [
            failing_5,
            failing_20,
            anaf_in_5_s,
            anaf_in_25_s,
            refused_backlog,
            crowd_of_one_client,
            crowd_of_500_clients,
        ]
    )
