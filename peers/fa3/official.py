"""The official FA(3) schema: lxml's verdict on a document, and the schema as a tree to build documents from."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from lxml import etree

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
CONTRACTS = SHARED / "contracts" / "ksef"
SCHEMA = CONTRACTS / "fa" / "schemat_FA(3)_v1-0E.xsd"
NAMESPACE = "http://crd.gov.pl/wzor/2025/06/25/13775/"
XSD = "{http://www.w3.org/2001/XMLSchema}"


def samples() -> list[Path]:
    return sorted((SHARED / "samples" / "fa3").glob("*.xml"))


def examples() -> list[Path]:
    """Kwit's own examples of FA(3). Those for other networks lie beside them."""
    files = sorted((ROOT / "examples").glob("*/*.xml"))
    return [file for file in files if NAMESPACE.encode() in file.read_bytes()]


class Validator:
    def __init__(self) -> None:
        # The schema imports others by their web address, which the catalog maps to files.
        os.environ["XML_CATALOG_FILES"] = str(CONTRACTS / "catalog.xml")
        self.parser = etree.XMLParser(no_network=True)
        self.schema = etree.XMLSchema(etree.parse(str(SCHEMA), self.parser))

    def fault(self, document: bytes) -> str | None:
        """Why the document is not valid, if it is not."""
        try:
            self.schema.assertValid(etree.fromstring(document, self.parser))
        except (etree.XMLSyntaxError, etree.DocumentInvalid) as error:
            return str(error)[:300]
        return None


@dataclass(frozen=True)
class Simple:
    """A simple type: the built-in one that it comes from, and the facets gathered on the way."""

    base: str
    facets: tuple[tuple[str, str], ...] = ()

    def all(self, facet: str) -> list[str]:
        return [value for name, value in self.facets if name == facet]

    def last(self, facet: str) -> str | None:
        return next(reversed(self.all(facet)), None)


@dataclass(eq=False)
class Particle:
    """An element, a sequence or a choice."""

    kind: str
    least: int
    most: int
    name: str = ""
    parts: list[Particle] = field(default_factory=list)
    simple: Simple | None = None
    attributes: dict[str, Simple] = field(default_factory=dict)

    def children(self) -> Iterator[Particle]:
        for part in self.parts:
            yield from [part] if part.kind == "element" else part.children()

    def paths(self) -> Iterator[tuple[Particle, ...]]:
        yield (self,)
        for child in self.children():
            yield from ((self, *path) for path in child.paths())


class Description:
    def __init__(self) -> None:
        main = ElementTree.parse(SCHEMA).getroot()
        bases = sorted((CONTRACTS / "fa" / "bazowe").glob("*.xsd"))
        files = [("tns", main)] + [
            ("etd", ElementTree.parse(base).getroot()) for base in bases
        ]
        self.types = {
            f"{prefix}:{node.get('name')}": node
            for prefix, root in files
            for node in root
        }
        self.root = self._particle(self.types["tns:Faktura"])

    def _particle(self, node: ElementTree.Element) -> Particle:
        counts = int(node.get("minOccurs", "1")), int(node.get("maxOccurs", "1"))
        particle = Particle(node.tag.removeprefix(XSD), *counts, node.get("name", ""))
        self._fill(particle, node)
        return particle

    def _fill(self, particle: Particle, node: ElementTree.Element) -> None:
        if self._is_simple(node):
            particle.simple = self._simple(node)
            return
        if named := node.get("type") or node.get("base"):
            self._fill(particle, self.types[named])
        for child in node:
            tag = child.tag.removeprefix(XSD)
            if tag in ("element", "sequence", "choice"):
                particle.parts.append(self._particle(child))
            elif tag == "attribute":
                particle.attributes[child.attrib["name"]] = self._simple(child)
            elif tag != "annotation":
                self._fill(particle, child)

    def _is_simple(self, node: ElementTree.Element) -> bool:
        named = node.get("type")
        if named:
            return named.startswith("xsd:") or self._is_simple(self.types[named])
        return node.tag == f"{XSD}simpleType"

    def _simple(self, node: ElementTree.Element) -> Simple:
        inside = [(child.tag.removeprefix(XSD), child) for child in node.iter()]
        named = node.get("type") or next(
            child.attrib["base"] for tag, child in inside if tag == "restriction"
        )
        base = (
            Simple(named[4:])
            if named.startswith("xsd:")
            else self._simple(self.types[named])
        )
        facets = [
            (tag, child.attrib["value"])
            for tag, child in inside
            if "value" in child.attrib
        ]
        if fixed := node.get("fixed"):
            facets.append(("fixed", fixed))
        return Simple(base.base, base.facets + tuple(facets))
