"""Judges hybrid PDFs with veraPDF, `factur-x` and pypdf: check_hybrids.py FOLDER

Each NAME.pdf has the XML that it should hold beside it, as NAME.xml. Prints a row for each: the
name, a tab, and `ok` or what is wrong. `pdfa` is veraPDF's verdict on PDF/A-3b, `xml` means that
`factur-x` got other bytes back, and any other word names a wrong XMP property or PDF entry.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from facturx import get_xml_from_pdf  # type: ignore[import-untyped]
from lxml import etree
from pypdf import PdfReader

FX = "{urn:factur-x:pdfa:CrossIndustryDocument:invoice:1p0#}"
FILE_NAME = "factur-x.xml"
PROPERTIES = {
    "DocumentType": "INVOICE",
    "DocumentFileName": FILE_NAME,
    "Version": "1.0",
    "ConformanceLevel": "EN 16931",
}


def archival(pdfs: list[Path]) -> set[str]:
    """The paths that veraPDF passes. One run takes them all, since Java starts slowly."""
    command = ["verapdf", "--flavour", "3b", "--format", "text", *map(str, pdfs)]
    report = subprocess.run(command, capture_output=True, text=True, check=False)
    rows = (row.split() for row in report.stdout.splitlines())
    return {row[1] for row in rows if row[:1] == ["PASS"]}


def faults(pdf: Path) -> Iterator[str]:
    found = get_xml_from_pdf(pdf.read_bytes(), check_xsd=False, check_schematron=False)
    if tuple(found) != (FILE_NAME, pdf.with_suffix(".xml").read_bytes()):
        yield "xml"
    catalogue: Any = PdfReader(pdf, strict=True).root_object
    xmp = etree.fromstring(catalogue["/Metadata"].get_data())
    for name, value in PROPERTIES.items():
        if [it.text for it in xmp.iter(FX + name)] != [value]:
            yield name
    (file,) = (it.get_object() for it in catalogue["/AF"])
    if file["/AFRelationship"] != "/Alternative":
        yield "AFRelationship"
    stream = file["/EF"]["/F"]
    if stream["/Subtype"] != "/text/xml" or "/ModDate" not in stream["/Params"]:
        yield "EmbeddedFile"


def main() -> None:
    pdfs = sorted(Path(sys.argv[1]).resolve().glob("*.pdf"))
    passed = archival(pdfs)
    for pdf in pdfs:
        wrong = [*([] if str(pdf) in passed else ["pdfa"]), *faults(pdf)]
        print(pdf.stem, ",".join(wrong) or "ok", sep="\t")


if __name__ == "__main__":
    main()
