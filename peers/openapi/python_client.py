"""Use Kwit through the client that openapi-python-client generates from its document.

Usage: python_client.py URL

Run it in the folder that holds openapi.json, with the generated package on
PYTHONPATH and an operator's key in KWIT_KEY. The server must be delivering to the
sandbox, and must already have an event of every type.
"""

import io
import json
import os
import sys
import time
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

# The package exists only while the test runs, so mypy cannot see its types.
kwit = import_module("kwit_client")
models = import_module("kwit_client.models")
File = import_module("kwit_client.types").File

DOCUMENT = json.loads(Path("openapi.json").read_bytes())
SCHEMAS = DOCUMENT["components"]["schemas"]
OPERATIONS = {
    operation["operationId"]: operation
    for item in DOCUMENT["paths"].values()
    for operation in item.values()
}


def endpoint(operation_id: str) -> Any:
    tag = OPERATIONS[operation_id]["tags"][0].lower().replace(" ", "_")
    return import_module(f"kwit_client.api.{tag}.{operation_id}")


def example(operation_id: str, media_type: str) -> Any:
    return OPERATIONS[operation_id]["requestBody"]["content"][media_type]["example"]


def example_file(operation_id: str) -> Any:
    text = example(operation_id, "application/octet-stream")
    return File(payload=io.BytesIO(text.encode()))


def check_nothing_is_left_out() -> None:
    for operation_id in OPERATIONS:
        assert callable(endpoint(operation_id).sync_detailed)
    # Unions and plain strings get no class of their own.
    for name, schema in SCHEMAS.items():
        if {"properties", "allOf", "enum"} & schema.keys():
            assert hasattr(models, name.replace("_", "")), name


class Session:
    def __init__(self, url: str) -> None:
        self.client = kwit.AuthenticatedClient(
            base_url=url, token=os.environ["KWIT_KEY"], raise_on_unexpected_status=True
        )

    def call(self, operation_id: str, *path: Any, **arguments: Any) -> Any:
        """Make the call, again while the reply says that a file is not there yet."""
        for _ in range(60):
            reply = endpoint(operation_id).sync_detailed(
                *path, client=self.client, **arguments
            )
            if reply.status_code != 409 or "retry-after" not in reply.headers:
                return reply.parsed
            time.sleep(int(reply.headers["retry-after"]))
        raise TimeoutError(operation_id)

    def download(self, operation_id: str, *path: Any, **arguments: Any) -> bytes:
        content = self.call(operation_id, *path, **arguments).payload.read()
        assert isinstance(content, bytes)
        return content

    def follow(self, invoice: Any) -> None:
        assert isinstance(invoice, models.Invoice), invoice
        done = self.call("get_invoice", invoice.id, wait=60)
        assert done.state is models.State.ACCEPTED, done
        assert self.download("get_pdf", invoice.id).startswith(b"%PDF")
        assert done.network_id.encode() in self.download("get_receipt", invoice.id)
        evidence = self.download("get_evidence", invoice.id)
        assert "SHA256SUMS" in zipfile.ZipFile(io.BytesIO(evidence)).namelist()

    def send_invoices(self) -> None:
        draft = models.JsonInvoice.from_dict(example("submit_json", "application/json"))
        assert self.call("validate", body=draft).valid
        assert self.call("validate", body=example_file("validate")).valid

        from_xml = self.call("submit_xml", body=example_file("submit_xml"))
        from_json = self.call("submit_json", body=draft, idempotency_key="order-42")
        self.follow(from_xml)
        self.follow(from_json)
        sent = example_file("submit_xml").payload.read()
        assert self.download("get_document", from_xml.id) == sent

        upload = self.call("submit_bulk", body=example_file("submit_bulk"))
        assert [item.repeated for item in upload.items] == [False, False]

        problem = self.call("cancel_invoice", from_xml.id)
        assert problem.type_ == "/problems/not-cancellable"

    def create_client(self) -> None:
        """Its model is called `Client`, as is the package's HTTP client."""
        new = models.NewClient.from_dict(example("create_client", "application/json"))
        assert self.call("create_client", body=new).seller_defaults is None
        fields = example("replace_client", "application/json")
        body = models.ClientFields.from_dict(fields)
        client = self.call("replace_client", new.name, body=body)
        assert isinstance(client, models.Client)
        assert client.seller_defaults.to_dict() == body.seller_defaults.to_dict()

    def read_lists(self) -> None:
        assert isinstance(self.call("list_invoices").items[0], models.Invoice)
        table = self.download("export", format_=models.ExportFormat.CSV)
        assert b"FV/1/12/2026" in table
        assert b"IN/1" in self.download("export_inbox")
        assert (
            self.call(
                "get_register", client_query="local", month="2026-12"
            ).totals.currency
            == "PLN"
        )
        assert (
            self.call("get_month_end", client_query="local", month="2026-12").complete
            is False
        )
        assert self.call("list_purchases_to_pay").next_ is None
        assert "# TYPE kwit_" in self.call("get_metrics")

        classes = {
            event.type_: (type(event).__name__, type(event.data).__name__)
            for event in self.call("list_events").items
        }
        for kind, target in SCHEMAS["Event"]["discriminator"]["mapping"].items():
            name = target.rsplit("/", 1)[1]
            data = SCHEMAS[name]["properties"]["data"]["$ref"].rsplit("/", 1)[1]
            assert classes[kind] == (name, data), kind


def main(url: str) -> int:
    check_nothing_is_left_out()
    session = Session(url)
    session.send_invoices()
    session.create_client()
    session.read_lists()
    print(f"{len(OPERATIONS)} operations generated; XML and JSON sent; files read")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
