"""Check recorded KSeF exchanges against the official contract.

Usage: check_openapi.py CONTRACT_FOLDER EXCHANGES_FILE

The folder holds open-api.json and upo/. The file is the JSON array that the
sandbox gives at GET /sandbox/exchanges. Routes, parameters and fields that the contract
does not know are findings, in requests and in replies, and so is an empty file.
"""

import base64
import json
import re
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from jsonschema import Draft4Validator, FormatChecker
from lxml import etree

Json = Any

# The contract hands out these addresses but does not describe them.
OUTSIDE_THE_API = ("/storage/", "/latarnia/")
UPO_PATH = re.compile(r"/upo(/|$)")
FORMATS = FormatChecker(["date"])


@FORMATS.checks("date-time", raises=ValueError)
def is_date_time(value: object) -> bool:
    if not isinstance(value, str):
        return True
    return "T" in value and datetime.fromisoformat(value).tzinfo is not None


@FORMATS.checks("byte", raises=ValueError)
def is_base64(value: object) -> bool:
    if isinstance(value, str):
        base64.b64decode(value, validate=True)
    return True


def strict(node: Json) -> Json:
    """Turn OpenAPI 3.0 schemas into JSON Schema that allows no unlisted field."""
    if isinstance(node, list):
        return [strict(item) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {key: strict(value) for key, value in node.items()}
    if schema.get("type") == "object" and "properties" in schema:
        schema["additionalProperties"] = False
    if schema.get("nullable") is True:
        return {"anyOf": [schema, {"type": "null"}]}
    return schema


class Contract:
    def __init__(self, folder: Path) -> None:
        self.api = strict(json.loads((folder / "open-api.json").read_bytes()))
        self.upo = etree.XMLSchema(etree.parse(str(folder / "upo/upo-v4-3.xsd")))
        # A literal segment wins over a variable one.
        templates = sorted(self.api["paths"], key=lambda path: path.count("{"))
        self.routes = [
            (re.compile("/v2" + re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path)), path)
            for path in templates
        ]
        self.upos = 0

    def check(self, exchange: Json) -> Iterator[str]:
        path = exchange["path"]
        if UPO_PATH.search(path) and exchange["status"] == 200:
            yield from self.check_upo(exchange["reply_body"])
        if path.startswith(OUTSIDE_THE_API):
            return
        for pattern, template in self.routes:
            operation = self.api["paths"][template].get(exchange["method"].lower())
            if operation and (match := pattern.fullmatch(path)):
                yield from self.check_parameters(operation, exchange, match.groupdict())
                yield from self.check_request(operation, exchange)
                yield from self.check_reply(operation, exchange)
                return
        yield "the contract has no such route"

    def check_parameters(
        self, operation: Json, exchange: Json, segments: dict[str, str]
    ) -> Iterator[str]:
        query = parse_qs(exchange["query"], keep_blank_values=True)
        for parameter in operation.get("parameters", []):
            name, schema = parameter["name"], parameter["schema"]
            if parameter["in"] == "query":
                texts = query.pop(name, [])
            elif parameter["in"] == "path":
                texts = [segments[name]]
            else:
                header = exchange["request_headers"].get(name.lower())
                texts = [] if header is None else [header]
            if parameter.get("required") and not texts:
                yield f"parameter {name} is missing"
            for text in texts:
                value = parameter_value(schema, text)
                yield from self.validate(f"parameter {name}", schema, value)
        for name in query:
            yield f"the contract has no parameter {name}"

    def check_request(self, operation: Json, exchange: Json) -> Iterator[str]:
        content = operation.get("requestBody", {}).get("content", {})
        headers, body = exchange["request_headers"], exchange["request_body"]
        yield from self.check_body("request", content, headers, body)

    def check_reply(self, operation: Json, exchange: Json) -> Iterator[str]:
        response = operation["responses"].get(str(exchange["status"]))
        if response is None:
            yield f"the contract has no status {exchange['status']} here"
            return
        headers, body = exchange["reply_headers"], exchange["reply_body"]
        yield from self.check_body("reply", response.get("content", {}), headers, body)

    def check_body(
        self, side: str, content: Json, headers: dict[str, str], body: str | None
    ) -> Iterator[str]:
        media_type = headers.get("content-type", "").split(";")[0].strip()
        if not content:
            if body != "":
                yield f"{side}: the contract has no body here"
        elif media_type not in content:
            yield f"{side}: {media_type!r} is not one of {sorted(content)}"
        elif media_type.endswith("json"):
            try:
                value = json.loads(body or "")
            except ValueError as error:
                yield f"{side}: not JSON: {error}"
            else:
                yield from self.validate(side, content[media_type]["schema"], value)

    def validate(self, what: str, schema: Json, value: Json) -> Iterator[str]:
        rooted = {"allOf": [schema], "components": self.api["components"]}
        for error in Draft4Validator(rooted, format_checker=FORMATS).iter_errors(value):
            while error.context:
                error = error.context[0]
            yield f"{what} {error.json_path}: {error.message[:300]}"

    def check_upo(self, xml: str) -> Iterator[str]:
        self.upos += 1
        try:
            self.upo.assertValid(etree.fromstring(xml.encode()))
        except (etree.XMLSyntaxError, etree.DocumentInvalid) as error:
            yield f"UPO: {error}"


# Kwit calls these although API 2.9.0 does not have them.
NEWER_ROUTES = ["/v2/tokens/rev2"]


def parameter_value(schema: Json, text: str) -> Json:
    kind = schema.get("anyOf", [schema])[0].get("type")
    if kind == "array":
        return [text]
    if kind == "integer" and re.fullmatch(r"-?\d+", text):
        return int(text)
    if kind == "boolean":
        return {"true": True, "false": False}.get(text.lower(), text)
    return text


def main(folder: str, file: str) -> int:
    contract = Contract(Path(folder))
    exchanges = json.loads(Path(file).read_bytes() or b"[]")
    findings = [
        f"{index}: {exchange['method']} {exchange['path']}: {finding}"
        for index, exchange in enumerate(exchanges)
        if exchange["path"] not in NEWER_ROUTES
        for finding in contract.check(exchange)
    ]
    if not any(exchange["path"].startswith("/v2/") for exchange in exchanges):
        findings.append("the file holds no exchange with the API")
    for finding in findings:
        print(finding)
    print(f"{len(exchanges)} exchanges, {contract.upos} UPOs, {len(findings)} findings")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
