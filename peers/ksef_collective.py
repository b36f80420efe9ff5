"""Make a collective identifier in a sandbox with PyPI's ksef-client, read it back in
every way, and print it.

Usage: ksef_collective.py BASE_URL NIP KSEF_NUMBER KSEF_NUMBER...
"""

import sys
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from ksef_client import KsefClient, KsefClientOptions
from ksef_online import log_in


def main(url: str, nip: str, *numbers: str) -> str | None:
    if urlsplit(url).hostname != "127.0.0.1":
        return "BASE_URL must be on 127.0.0.1"
    options = KsefClientOptions(base_url=url, base_qr_url=url, base_lighthouse_url=url)
    with KsefClient(options) as client:
        token, api = log_in(client, nip, "token"), client.collective_identifiers
        reply = api.generate_for_ksef_numbers(numbers, access_token=token)
        made = reply.collective_identifier_number
        covered = api.iter_invoices(made, access_token=token, page_size=10)
        if [row.ksef_number for row in covered] != sorted(numbers, reverse=True):
            return "it covers other invoices"
        newest = next(api.iter_by_ksef_number(numbers[0], access_token=token))
        if newest.collective_identifier_number != made:
            return "its invoice does not lead to it"
        created, day = datetime.fromisoformat(newest.date_created), timedelta(days=1)
        found = api.query_by_created_range(
            (created - day).isoformat(),
            (created + day).isoformat(),
            access_token=token,
            collective_identifier_number=made,
        ).collective_identifiers
        if [row.invoice_count for row in found] != [len(numbers)]:
            return "the query does not find it"
    print(made)
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) >= 5 else __doc__)
