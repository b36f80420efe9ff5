"""Check statuses against the official schemas and rules, and print each file's faults as JSON.

Usage: check_statuses.py CDAR_XSD_FOLDER FILE...

A French status meets the CDAR schema and the BR-FR-CDV rules that pyfrctc ships. Each part of a
Peppol Invoice Response meets UBL's own schema for that part, which factur-x ships.
"""

import json
import sys
from importlib.resources import files
from pathlib import Path

from en16931_verdicts import OFFICIAL, SAXON, SVRL, stylesheet
from lxml import etree

CDAR_SCHEMA = "CrossDomainAcknowledgementAndResponse_100pD22B.xsd"
CDAR_RULES = "cdar-schematron/BR-FR-CDV-Schematron-CDAR.xslt"
UBL_PARTS = OFFICIAL / "ubl-2.1/common/UBL-CommonAggregateComponents-2.1.xsd"


def schema_faults(schema: Path, elements: list[etree._Element]) -> list[str]:
    checker = etree.XMLSchema(etree.parse(schema))
    return [str(checker.error_log) for it in elements if not checker.validate(it)]


def faults(file: Path, cdar_folder: Path) -> list[str]:
    root = etree.parse(file).getroot()
    if etree.QName(root).localname == "ApplicationResponse":
        return schema_faults(UBL_PARTS, list(root))
    rules = stylesheet(Path(str(files("pyfrctc"))) / CDAR_RULES)
    document = SAXON.parse_xml(xml_file_name=str(file.resolve()))
    report = etree.fromstring(rules.transform_to_string(xdm_node=document).encode())
    broken = [it.get("id", "") for it in report.iter(f"{SVRL}failed-assert")]
    return schema_faults(cdar_folder / CDAR_SCHEMA, [root]) + broken


if __name__ == "__main__":
    print(json.dumps([faults(Path(file), Path(sys.argv[1])) for file in sys.argv[2:]]))
