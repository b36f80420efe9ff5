"""Judges JSON invoices by Kwit's JSON Schema, and their XML by the Ministry's XSD.

Usage: check_json_invoices.py SCHEMA.json FA3.xsd FOLDER

Prints a line for each invalid .json or .xml file in FOLDER, then the file count.
"""

import json
import sys
from decimal import Decimal
from pathlib import Path

from jsonschema import Draft202012Validator, FormatChecker
from lxml import etree


def load_xsd(path: Path) -> etree.XMLSchema:
    """Points the form's import, which names a web address, at the copy beside it."""
    form = etree.parse(str(path), etree.XMLParser(no_network=True))
    for element in form.iter("{http://www.w3.org/2001/XMLSchema}import"):
        name = element.get("schemaLocation", "").rsplit("/", 1)[-1]
        element.set("schemaLocation", (path.parent / "bazowe" / name).as_uri())
    return etree.XMLSchema(form)


def main(schema_path: Path, xsd_path: Path, folder: Path) -> None:
    schema = json.loads(schema_path.read_bytes())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema, format_checker=FormatChecker())
    xsd = load_xsd(xsd_path)
    files = sorted(folder.iterdir())
    for file in files:
        if file.suffix == ".json":
            invoice = json.loads(file.read_bytes(), parse_float=Decimal)
            fault = next((e.message for e in validator.iter_errors(invoice)), None)
        else:
            is_valid = xsd.validate(etree.parse(str(file)))
            fault = None if is_valid else str(xsd.error_log)
        if fault is not None:
            print(f"{file.name}: {' '.join(fault.split())}")
    print(f"checked {len(files)}")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
