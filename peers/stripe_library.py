"""Sign events for Kwit, and read the sandbox, with Stripe's own library.

Usage: stripe_library.py KWIT_URL SANDBOX_URL

The client `local` must be connected with the example settings, and the sandbox
must hold `in_example` with its event. The output is what each step came to.
"""

import json
import sys
import time
from typing import Any
from urllib.parse import urlsplit

import requests
import stripe

SECRET = "whsec_sandbox"


def main() -> None:
    kwit, sandbox = sys.argv[1:]
    if any(urlsplit(url).hostname != "127.0.0.1" for url in (kwit, sandbox)):
        sys.exit("both addresses must be on loopback")
    session = requests.Session()
    session.trust_env = False
    stripe.enable_telemetry = False
    client = stripe.StripeClient(
        "rk_test_sandbox",
        base_addresses={"api": f"{sandbox}/stripe"},
        http_client=stripe.RequestsClient(session=session),
    ).v1

    event = client.events.list({"types": ["invoice.finalized"]}).data[0]
    body = json.dumps(json.loads(str(event)), ensure_ascii=False, indent=2)

    def post(sent: str, secret: str = SECRET, age: int = 0) -> int:
        signature = stripe.WebhookSignature.generate_signature_header(
            body, secret, int(time.time()) - age
        )
        return session.post(
            f"{kwit}/stripe/local",
            data=sent.encode(),
            headers={"Stripe-Signature": signature},
        ).status_code

    statuses = {
        "other_secret": post(body, secret="whsec_other"),
        "altered": post(body.replace("11070", "11071")),
        "old": post(body, age=400),
        "ahead": post(body, age=-400),
        "good": post(body),
        "repeated": post(body, age=200),
    }

    # The library pages through the sandbox's lines, and verifies its signature.
    lines = [{"id": f"il_{i}", "object": "line_item"} for i in range(25)]
    long: dict[str, Any] = {
        "id": "in_long",
        "object": "invoice",
        "lines": {"data": lines},
    }
    made = session.post(f"{sandbox}/sandbox/stripe", json=long)
    verified = stripe.Webhook.construct_event(
        made.content, made.headers["Stripe-Signature"], SECRET
    )
    pages = client.invoices.line_items.list("in_long")
    updated = client.invoices.update("in_long", {"metadata": {"a": "b & c"}})
    result = {
        "statuses": statuses,
        "verified": verified.type,
        "lines": sum(1 for _ in pages.auto_paging_iter()),
        "metadata": json.loads(str(updated))["metadata"],
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
