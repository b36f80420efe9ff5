"""Peppol's official schemas, with stand-ins for the W3C ones that they import and do not include."""

from pathlib import Path

from lxml import etree

XS = 'xmlns:xs="http://www.w3.org/2001/XMLSchema"'
# In the order in which they are needed. Each takes any content.
STAND_INS = {
    "http://www.w3.org/XML/1998/namespace": '<xs:attribute name="lang"/>',
    "http://schemas.xmlsoap.org/soap/envelope/": '<xs:attribute name="mustUnderstand"/>',
    "http://www.w3.org/2000/09/xmldsig#": '<xs:element name="Signature"/>',
    "http://www.w3.org/2005/08/addressing": '<xs:element name="EndpointReference"/>',
}
OFFICIAL = [
    "soap12.xsd",
    "ebms-header-3_0-200704.xsd",
    "peppol-identifiers-v1.xsd",
    "peppol-smp-types-v1-ext.xsd",
    "sbdh/StandardBusinessDocumentHeader.xsd",
]


def load(official: Path, scratch: Path) -> etree.XMLSchema:
    """One schema for envelopes, SMP answers and business documents."""
    files = []
    for place, (namespace, content) in enumerate(STAND_INS.items()):
        files.append(scratch / f"stand-in-{place}.xsd")
        files[-1].write_text(
            f'<xs:schema {XS} targetNamespace="{namespace}">{content}</xs:schema>'
        )
    imports = ""
    for file in files + [official / name for name in OFFICIAL]:
        namespace = etree.parse(file).getroot().get("targetNamespace", "")
        imports += f'<xs:import namespace="{namespace}" schemaLocation="{file.resolve().as_uri()}"/>'
    return etree.XMLSchema(etree.fromstring(f"<xs:schema {XS}>{imports}</xs:schema>"))
