"""Drive a sandbox with PyPI's anafpy, and print what it saw as JSON.

Usage: anaf_client.py ORIGIN CIF BUYER_CIF FILE

It needs Python 3.12. anafpy's defaults are ANAF's production hosts, so every address is
replaced, and the HTTP clients refuse any host but 127.0.0.1.
"""

import asyncio
import json
import sys
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

# By name, since the interpreter that checks these scripts' types may be too old for them.
httpx2 = import_module("httpx2")
oauth = import_module("anafpy.auth.oauth")
provider = import_module("anafpy.auth.provider")
store = import_module("anafpy.auth.store")
efactura = import_module("anafpy.efactura")
exceptions = import_module("anafpy.exceptions")

CALLBACK = "https://localhost/callback"
APPLICATION = {"client_id": "peer", "client_secret": "secret"}


async def loopback_only(request: Any) -> None:
    if request.url.host != "127.0.0.1":
        sys.exit(f"refused to call {request.url.host}")


def http_client(**options: Any) -> Any:
    hooks = {"request": [loopback_only]}
    return httpx2.AsyncClient(trust_env=False, event_hooks=hooks, **options)


async def main(origin: str, cif: str, buyer: str, xml: bytes) -> dict[str, Any]:
    vars(oauth).update(
        AUTHORIZE_URL=f"{origin}/anaf/oauth/authorize",
        TOKEN_URL=f"{origin}/anaf/oauth/token",
    )
    plain = http_client()
    redirect = await plain.get(oauth.build_authorize_url("peer", CALLBACK))
    code = parse_qs(urlsplit(redirect.headers["location"]).query)["code"][0]
    first = await oauth.exchange_code(
        plain, code=code, redirect_uri=CALLBACK, **APPLICATION
    )
    tokens = provider.TokenProvider(
        store=store.MemoryTokenStore(first), http=plain, **APPLICATION
    )
    api = http_client(
        base_url=f"{origin}/anaf/FCTEL/rest/", auth=provider.AnafAuth(tokens)
    )
    client = efactura.EFacturaClient(tokens, http=api)
    seen: dict[str, Any] = {}

    await tokens.force_refresh()
    try:
        await oauth.refresh_tokens(
            plain, refresh_token=first.refresh_token, **APPLICATION
        )
    except exceptions.AnafAuthError as error:
        seen["spent_token"] = str(error)

    for name in ("first", "copy"):
        upload = await client.upload(xml, cif=cif)
        status = await client.get_status(upload.upload_id)
        message = await client.download(status.download_id)
        seen[name] = {
            "index": upload.upload_id,
            "state": status.state.value,
            "content": message.content_xml.decode(),
            "signed": message.signature_xml is not None,
        }
    seen["refusal"] = (await client.upload(b"<a/>", cif=cif)).errors
    try:
        await client.get_status("1")
    except exceptions.AnafResponseError as error:
        seen["unknown_index"] = str(error)

    await asyncio.sleep(0.01)
    now = datetime.now(UTC)
    span = {"start": now - timedelta(hours=1), "end": now}
    for name, whose in (("listed", cif), ("listed_for_a_stranger", "12")):
        messages = client.list_messages(cif=whose, **span)
        seen[name] = [message.request_id async for message in messages]

    seen["received"] = []
    only_received = efactura.Filter.RECEIVED
    async for entry in client.list_messages(cif=buyer, filter=only_received, **span):
        message = await client.download(entry.id)
        parties = [entry.sender_cif, entry.receiver_cif]
        is_signed = message.signature_xml is not None
        seen["received"].append([*parties, message.content_xml.decode(), is_signed])
    return seen


if __name__ == "__main__":
    origin, cif, buyer, file = sys.argv[1:]
    print(json.dumps(asyncio.run(main(origin, cif, buyer, Path(file).read_bytes()))))
