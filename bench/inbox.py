"""A first sync of 25,000 invoices on each way in, through faults, with the sandbox in its own process.

Usage: inbox.py [--count N] [WAY...]

ANAF's quota makes its run take over 40 minutes.
"""

import argparse
import base64
import hashlib
import json
import random
import subprocess
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from run import KWIT, OPENER, ROOT, Cost, Variables, measure, running, site

Fault = dict[str, Any]
MAILBOX = "rechnungen@einkauf.example"


def on_the_wire(*routes: str) -> list[Fault]:
    effects = [
        "lose_request",
        "lose_reply",
        "truncate_reply",
        {"http_error": {"status": 502, "html": True}},
        {"throttle": {"retry_after": 2}},
    ]
    return [
        {"effect": effect, "route": route, "skip": 1 + 3 * place}
        for route in routes
        for place, effect in enumerate(effects)
    ]


@dataclass
class Way:
    example: str
    number: str
    credential: str
    faults: list[Fault]


WAYS = {
    "ksef": Way(
        "fa3/domestic.xml",
        "FV/101/12/2026",
        "--nip 1111111111 --token-file {secret}",
        [
            {"effect": "lose_reply", "route": "start_export", "skip": 1},
            {"effect": {"export_status": {"code": 210}}, "skip": 3},
            {"effect": {"slow_export": {"duration": "2s"}}},
            {"effect": {"throttle": {"retry_after": 2}}, "route": "export_status"},
            {"effect": "expire_access_token", "route": "export_status", "skip": 3},
            {"effect": "truncate_reply", "route": "export_part"},
            {"effect": "expire_link", "route": "export_part", "skip": 2},
            {"effect": {"http_error": {"status": 502}}, "route": "export_part"},
        ],
    ),
    "anaf": Way(
        "ro/domestic.xml",
        "EX-2026-0101",
        "--cif 8888888886 --client-id a --client-secret-file {secret} --refresh-token-file {secret}",
        on_the_wire("anaf_paged_list", "anaf_download"),
    ),
    "fr_pa": Way(
        "fr/services.xml",
        "FA-2026-0412",
        "--siren 888888880 --client-id 888888880 --client-secret-file {secret}",
        on_the_wire("flow_search", "flow_download"),
    ),
    "peppyrus": Way(
        "peppol/goods.xml",
        "2026-0517",
        "--channel PEPPOL --tax-id BE0888888895 --access-point peppyrus --api-key-file {secret}",
        on_the_wire("peppyrus_inbox", "peppyrus_message", "peppyrus_confirm"),
    ),
    "phoss": Way(
        "peppol/goods.xml",
        "2026-0517",
        "--channel PEPPOL --tax-id BE0888888895 --access-point phoss --api-key-file {secret}",
        [],
    ),
    "imap": Way(
        "de/by-mail.xml",
        "RE-2026-0931",
        f"--tax-id DE888888884 --imap-host 127.0.0.1 --imap-port {{port}} --imap-tls off "
        f"--imap-user {MAILBOX} --imap-password-file {{secret}}",
        [
            {"effect": effect, "route": route, "skip": 3}
            for effect in ("lose_request", "lose_reply")
            for route in ("imap_login", "imap_list", "imap_fetch")
        ],
    ),
}


def addresses(url: str) -> Variables:
    return {
        "KWIT_ENVIRONMENT": "test",
        "KWIT_KSEF__URL": f"{url}/v2",
        "KWIT_ANAF__URL": f"{url}/anaf/FCTEL/rest",
        "KWIT_ANAF__LOGIN_URL": f"{url}/anaf/oauth",
        "KWIT_FR_PA__TOKEN_URL": f"{url}/fr-pa/oauth2/token",
        "KWIT_FR_PA__URL": f"{url}/fr-pa/afnor-flow/v1",
        "KWIT_PEPPOL__PEPPYRUS_URL": f"{url}/peppyrus/v1",
        "KWIT_PEPPOL__PHOSS_URL": f"{url}/phoss",
        "KWIT_XRECHNUNG__ALLOW_PRIVATE": "true",
    }


def forward(url: str, variables: Variables) -> tuple[Cost, int]:
    """Plays phoss AP, which posts every hundredth message twice. Gives Kwit's cost, and how many it repeated."""
    create = [KWIT, "keys", "create", "--scopes", "submit"]
    key = subprocess.check_output(create, env=variables, text=True).strip()
    with running("serve", variables) as server:
        start, posted, repeated = time.perf_counter(), 0, 0
        while envelope := OPENER.open(f"{url}/sandbox/phoss/next", b"").read():
            headers = {"Authorization": f"Bearer {key}"}
            post = urllib.request.Request(
                f"{server['url']}/inbox/peppol", envelope, headers
            )
            OPENER.open(post).read()
            posted += 1
            if posted % 100 == 0:
                OPENER.open(post).read()
                repeated += 1
        process = Path("/proc") / server["pid"]
        peak = (process / "status").read_text().split("VmHWM:")[1].split()[0]
        ticks = (process / "stat").read_text().split()[13:15]
        cpu_seconds = sum(map(int, ticks)) / 100
        seconds = time.perf_counter() - start
        return Cost(seconds, cpu_seconds, int(peak) * 1024 / 1e6), repeated


def digest(document: bytes, name: str) -> bytes:
    """An envelope holds the root element alone."""
    body = document.split(b"?>", 1)[-1].strip() if name == "phoss" else document
    return hashlib.sha256(body).digest()


def first_sync(name: str, way: Way, count: int) -> None:
    # Noise that does not compress brings each to some 9 KB, and a KSeF package's part to its largest size.
    noise = base64.b64encode(random.Random(1).randbytes(4500)).decode()
    start, end, rest = (ROOT / "examples" / way.example).read_text().rpartition("</")
    document = f"{start}<!-- {noise} -->{end}{rest}".replace(way.number, "N-{n}")
    with (
        site() as network,
        running("sandbox", network, "--imap", "127.0.0.1:0") as sandbox,
        site(**addresses(sandbox["url"])) as variables,
    ):

        def control(path: str, body: str | None = None) -> Any:
            data = body.encode() if body else None
            with OPENER.open(f"{sandbox['url']}/sandbox/{path}", data) as reply:
                return json.loads(reply.read() or "null")

        span = (120 if name == "ksef" else 50) * 86_400
        supply = f"network={name}&count={count}&ago={span}s&every={span // count}s"
        control(f"invoices?{supply}", document)
        data = Path(variables["KWIT_DATA_DIR"])
        (data / "secret").write_text("sandbox")
        port = sandbox["imap"].rpartition(":")[2]
        flags = way.credential.format(secret=data / "secret", port=port).split()
        measure([KWIT, "credentials", "add", "--sync", *flags], variables)
        for fault in way.faults:
            control("faults", json.dumps(fault | {"count": 1}))

        forwarded = forward(sandbox["url"], variables) if name == "phoss" else None
        folder = data / "saved"
        cost, _ = measure([KWIT, "inbox", str(folder), "--timeout", "2h"], variables)
        fired = sum(fault["fired"] for fault in control("faults"))
        cost, fired = forwarded or (cost, fired)
        calls = control("ledger")["calls"]
        saved = sorted(digest(it.read_bytes(), name) for it in folder.glob("*.xml"))

    numbered = (document.replace("{n}", str(at + 1)) for at in range(count))
    if saved != sorted(digest(it.encode(), name) for it in numbered):
        raise SystemExit(f"{name}: {len(saved)} files do not match the {count} sent")
    causes = {call["throttle"]["cause"] for call in calls if call["throttle"]}
    if "earned" in causes:
        raise SystemExit(f"{name}: a 429 was earned")
    print(f"{name}: all {count:,} are there, through {fired} faults; {cost}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", metavar="WAY", help=", ".join(WAYS))
    parser.add_argument("--count", type=int, default=25_000)
    arguments = parser.parse_args()
    for name in arguments.ways or WAYS:
        first_sync(name, WAYS[name], arguments.count)


if __name__ == "__main__":
    main()
