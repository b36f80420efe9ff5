"""Check recorded webhook requests with the Standard Webhooks verifier.

Usage: verify_webhooks.py FILE

The file holds {"secrets": [...], "requests": [{"headers", "body"}]}. For each
request, the output says which of the secrets verify it.
"""

import json
import sys
from pathlib import Path

from standardwebhooks import Webhook, WebhookVerificationError


def verifies(secret: str, body: str, headers: dict[str, str]) -> bool:
    try:
        Webhook(secret).verify(body, headers)
    except WebhookVerificationError:
        return False
    return True


def main() -> None:
    recorded = json.loads(Path(sys.argv[1]).read_bytes())
    verdicts = [
        [verifies(secret, it["body"], it["headers"]) for secret in recorded["secrets"]]
        for it in recorded["requests"]
    ]
    print(json.dumps(verdicts))


if __name__ == "__main__":
    main()
