"""File one UBL invoice in a sandbox with PyPI's pyfrctc, and print what the platform says of it.

It then reads the invoice as its buyer would. Each lifecycle message is checked
against the CDAR schema in XSD_FOLDER.

Usage: fr_pa_client.py BASE_URL FILE XSD_FOLDER
"""

import json
import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

from lxml import etree
from pyfrctc import pyfrctc  # type: ignore[import-untyped]

SCHEMA = "CrossDomainAcknowledgementAndResponse_100pD22B.xsd"


def main(base_url: str, file: str, xsd_folder: str) -> None:
    if urlsplit(base_url).hostname != "127.0.0.1":
        sys.exit("the sandbox must be on 127.0.0.1")
    # The package's own entry is a real platform.
    pyfrctc.PLATFORMS.clear()
    pyfrctc.PLATFORMS["sandbox"] = {
        "afnor_base_url": f"{base_url}/fr-pa",
        "token_url": f"{base_url}/fr-pa/oauth2/token",
        "label": "Sandbox",
    }
    os.environ["OAUTHLIB_INSECURE_TRANSPORT"] = "1"
    session = pyfrctc.get_session(
        "sandbox",
        "client_credentials",
        "Example",
        lambda _: {"access_token": None, "expires_at": None},
        lambda _: None,
        "example-client",
        "example-secret",
    )
    pyfrctc.healthcheck(session, type="flow")

    invoice = Path(file).read_bytes()
    flows = []
    for _ in range(2):
        sent = pyfrctc.send_flow_parsed(session, invoice, "invoice.xml", "UBL", "B2B")
        flow = pyfrctc.get_flow_metadata_parsed(session, sent["flowId"])
        if pyfrctc.get_flow(session, flow["flowId"], "Original") != invoice:
            sys.exit("the original came back changed")
        flows.append([flow["flowId"], flow["state"], flow.get("ap_error_details")])

    schema = etree.XMLSchema(etree.parse(str(Path(xsd_folder) / SCHEMA)))
    statuses = []
    since = "2000-01-01T00:00:00Z"
    for message in pyfrctc.search_flows_parsed(
        session, since, "in", "CustomerInvoiceLC"
    ):
        cdar = pyfrctc.get_flow(session, message["flowId"], "Original")
        schema.assertValid(etree.fromstring(cdar))
        read = pyfrctc.parse_cdar(cdar)
        reasons = [status["reason_code"] for status in read["doc_status"]]
        statuses.append([read["invoice_number"], read["status_code"], reasons])

    incoming = pyfrctc.search_flows_parsed(session, since, "in", "SupplierInvoice")
    received = [
        pyfrctc.get_flow(session, it["flowId"], "Original").decode() for it in incoming
    ]
    print(json.dumps({"flows": flows, "statuses": statuses, "received": received}))


if __name__ == "__main__":
    main(*sys.argv[1:])
