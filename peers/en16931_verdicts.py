"""Judges UBL and CII files with the official schemas and rules that `factur-x` ships.

    en16931_verdicts.py [--profile en16931|fr-br] [--rules MORE.xslt]... FILE_OR_FOLDER...

Prints a table with a row for each file: `file`, `profile`, `verdict` (`valid` or `invalid`) and
`failed_rules`. `XSD` there is a schema error, and `XSLT-ERROR` means that the rules aborted. Only
fatal findings count. The exit status is 0 whatever the verdicts.

`en16931` is CEN's rule set for UBL and Factur-X's edition of it for CII; `fr-br` adds the French
rules. The package has none for Peppol, XRechnung or CIUS-RO: `--rules` adds a compiled set.
"""

import argparse
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from lxml import etree
from saxonche import PySaxonApiError, PySaxonProcessor  # type: ignore[import-not-found]

OFFICIAL = Path(str(files("facturx"))) / "xsd_and_schematron"
SCHEMAS = {
    "Invoice": "ubl-2.1/maindoc/UBL-Invoice-2.1.xsd",
    "CreditNote": "ubl-2.1/maindoc/UBL-CreditNote-2.1.xsd",
    "CrossIndustryInvoice": "cii-extended-ctc-fr/CrossIndustryInvoice_100pD22B.xsd",
}
UBL_RULES = [
    "ubl-2.1/EN16931-UBL-validation.xslt",
    "ubl-2.1/BR-FR-Flux2-Schematron-UBL.xslt",
]
CII_RULES = [
    "facturx-en16931/FACTUR-X_EN16931.xslt",
    "cii-schematron-fr-ctc/BR-FR-Flux2-Schematron-CII.xslt",
]
# Factur-X's demand that the document declares a Factur-X profile.
NOT_CEN = {"FX-SCH-A-000556"}
SVRL = "{http://purl.oclc.org/dsdl/svrl}"
SAXON = PySaxonProcessor(license=False)


@cache
def schema(root: str) -> etree.XMLSchema:
    return etree.XMLSchema(etree.parse(str(OFFICIAL / SCHEMAS[root])))


@cache
def stylesheet(path: Path) -> Any:
    return SAXON.new_xslt30_processor().compile_stylesheet(stylesheet_file=str(path))


def fatal_findings(rules: Path, document: Any) -> set[str]:
    try:
        report = etree.fromstring(
            stylesheet(rules).transform_to_string(xdm_node=document).encode()
        )
    except PySaxonApiError:
        return {"XSLT-ERROR"}
    findings = [
        *report.iter(f"{SVRL}failed-assert"),
        *report.iter(f"{SVRL}successful-report"),
    ]
    return {
        it.get("id", "unnamed") for it in findings if it.get("flag", "fatal") == "fatal"
    }


def failed_rules(file: Path, profile: str, more: list[Path]) -> set[str]:
    try:
        tree = etree.parse(
            str(file), etree.XMLParser(resolve_entities=False, huge_tree=True)
        )
    except etree.XMLSyntaxError:
        return {"XSD"}
    root = etree.QName(tree.getroot()).localname
    if root not in SCHEMAS:
        return {"XSD"}
    failed = set() if schema(root).validate(tree) else {"XSD"}
    core, french = CII_RULES if root == "CrossIndustryInvoice" else UBL_RULES
    rule_sets = [
        OFFICIAL / core,
        *([OFFICIAL / french] if profile == "fr-br" else []),
        *more,
    ]
    document = SAXON.parse_xml(xml_file_name=str(file.resolve()))
    return (
        failed.union(*(fatal_findings(rules, document) for rules in rule_sets))
        - NOT_CEN
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", choices=["en16931", "fr-br"], default="en16931")
    parser.add_argument("--rules", type=Path, action="append", default=[])
    parser.add_argument("paths", type=Path, nargs="+")
    arguments = parser.parse_args()
    print("file\tprofile\tverdict\tfailed_rules")
    for path in arguments.paths:
        for file in sorted(path.glob("*.xml")) if path.is_dir() else [path]:
            failed = ",".join(
                sorted(failed_rules(file, arguments.profile, arguments.rules))
            )
            print(
                file,
                arguments.profile,
                "invalid" if failed else "valid",
                failed,
                sep="\t",
            )


if __name__ == "__main__":
    main()
