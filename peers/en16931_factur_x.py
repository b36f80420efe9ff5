"""Embeds a CII invoice in a blank PDF with the `factur-x` library: en16931_factur_x.py XML PDF"""

import sys
from pathlib import Path

from facturx import generate_from_file  # type: ignore[import-untyped]
from pypdf import PdfWriter


def main() -> None:
    xml, pdf = sys.argv[1:]
    blank = PdfWriter()
    blank.add_blank_page(595, 842)
    blank.write(pdf)
    generate_from_file(pdf, Path(xml).read_bytes(), check_schematron=False)


if __name__ == "__main__":
    main()
