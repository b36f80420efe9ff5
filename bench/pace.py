"""How long one seller's backlog takes on each route that sends one invoice in a call.

The sandbox has a process of its own, and answers every call and every SMTP command after 200 ms.
"""

import argparse
import io
import json
import time
import zipfile
from dataclasses import dataclass
from typing import Any

from run import OPENER, ROOT, Api, running, site

BUYERS = 200
PATIENCE_SECONDS = 7200


@dataclass
class Route:
    example: str
    number: str
    # The buyer's address in the example, and what the others look like.
    buyer: tuple[str, str]
    credential: dict[str, str]
    # The sandbox's name for the call that hands an invoice over.
    dispatch: str


def peppol(dispatch: str, **fields: str) -> Route:
    credential = {"channel": "PEPPOL", "tax_id": "BE0999999922", **fields}
    buyer = ('EndpointID schemeID="0208">0888888895', 'EndpointID schemeID="9915">b{}')
    return Route("peppol/goods.xml", "2026-0517", buyer, credential, dispatch)


ROUTES = {
    "france": Route(
        "fr/services.xml",
        "FA-2026-0412",
        ("", ""),
        {
            "channel": "FR-PA",
            "siren": "999999998",
            "client_id": "bench",
            "client_secret": "any",
        },
        "flow_upload",
    ),
    "peppyrus": peppol("peppyrus_send", access_point="peppyrus", api_key="any"),
    "phoss": peppol("phoss_submit", access_point="phoss", api_key="any"),
    "as4": peppol("as4_message", access_point="own"),
    "mail": Route(
        "de/by-mail.xml",
        "RE-2026-0931",
        ("rechnungen@einkauf.example", "in@b{}.example"),
        {
            "channel": "DE-XRECHNUNG",
            "tax_id": "DE999999995",
            "mail_from": "out@verkauf.example",
            "smtp_host": "127.0.0.1",
            "smtp_tls": "off",
            "smtp_user": "bench",
            "smtp_password": "any",
        },
        "smtp_dot",
    ),
}


def archive(route: Route, count: int) -> bytes:
    text = (ROOT / "examples" / route.example).read_text(encoding="utf-8")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as files:
        for at in range(count):
            invoice = text.replace(route.number, f"N-{at}")
            buyer = route.buyer[1].format(at % BUYERS)
            files.writestr(f"{at}.xml", invoice.replace(route.buyer[0], buyer))
    return packed.getvalue()


def control(url: str, path: str, body: object = None) -> Any:
    data = json.dumps(body).encode() if body else None
    with OPENER.open(f"{url}/sandbox/{path}", data) as reply:
        return json.load(reply)


def addresses(url: str) -> dict[str, str]:
    return {
        "KWIT_FR_PA__TOKEN_URL": f"{url}/fr-pa/oauth2/token",
        "KWIT_FR_PA__URL": f"{url}/fr-pa/afnor-flow/v1",
        "KWIT_PEPPOL__DNS": f"{url}/peppol/dns-query",
        "KWIT_PEPPOL__PHOSS_URL": f"{url}/phoss",
        "KWIT_PEPPOL__PEPPYRUS_URL": f"{url}/peppyrus/v1",
    }


def send(api: Api, route: Route, count: int) -> str:
    """Hands the invoices in, and holds the forecast against what then happens."""
    body, start = archive(route, count), time.perf_counter()
    api.call("/invoices/bulk", body)
    forecast, handed_over = None, None
    while (states := api.call("/summary")["states"])["accepted"] < count:
        now = time.perf_counter() - start
        if now > PATIENCE_SECONDS or states["blocked"] or states["rejected"]:
            raise SystemExit(f"not all were accepted: {states}")
        if forecast is None and states["queued"] <= count * 3 // 4:
            backlogs = api.call("/limits")["backlogs"]
            forecast = now + sum(it["drain_seconds"] for it in backlogs)
        if handed_over is None and not states["queued"]:
            handed_over = now
        time.sleep(0.2)
    took = time.perf_counter() - start
    result = f"{took:.1f} s, the last handed over at {handed_over or took:.0f} s"
    return result + (f" (forecast: {forecast:.0f} s)" if forecast else "")


def measure(name: str, count: int) -> None:
    route = ROUTES[name]
    with (
        site() as network,
        running("sandbox", network, "--smtp", "127.0.0.1:0") as sandbox,
        site(KWIT_API__BUDGETS="off", **addresses(sandbox["url"])) as variables,
        running("serve", variables) as server,
    ):
        api, url = Api(server), sandbox["url"]
        port = {"smtp_port": sandbox["smtp"].split(":")[1]} if name == "mail" else {}
        api.call("/credentials", json.dumps(route.credential | port).encode())
        control(url, "faults", {"effect": {"slow_reply": {"by": "200ms"}}})
        result = send(api, route, count)
        calls = [call["route"] for call in control(url, "ledger")["calls"]]
    if calls.count(route.dispatch) != count:
        raise SystemExit(f"{name}: {calls.count(route.dispatch)} were handed over")
    print(f"{count:,} by {name}: {result}; {len(calls) / count:.1f} calls each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="ROUTE", help=f"any of: {', '.join(ROUTES)}"
    )
    parser.add_argument("--invoices", type=int, default=2000)
    arguments = parser.parse_args()
    for name in arguments.names or ROUTES:
        measure(name, arguments.invoices)


if __name__ == "__main__":
    main()
