"""Builds documents from the schema, and writes them out."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

from official import NAMESPACE, Particle
from values import fitting

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


@dataclass(eq=False)
class Node:
    name: str
    text: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)

    def walk(self, above: str = "") -> Iterator[tuple[str, Node]]:
        path = f"{above}/{self.name}"
        yield path, self
        for child in self.children:
            yield from child.walk(path)

    def child(self, name: str) -> Node:
        return next(child for child in self.children if child.name == name)

    def markup(self, more: str = "") -> str:
        more += "".join(
            f" {name}={quoteattr(value)}" for name, value in self.attributes.items()
        )
        inside = escape(self.text) + "".join(child.markup() for child in self.children)
        return f"<{self.name}{more}>{inside}</{self.name}>"

    def document(self) -> str:
        return DECLARATION + self.markup(f' xmlns="{NAMESPACE}"')


def parsed(element: ElementTree.Element) -> Node:
    children = [parsed(child) for child in element]
    return Node(
        element.tag.split("}")[1], element.text or "", dict(element.attrib), children
    )


def build(
    element: Particle, wanted: set[Particle], fullness: float, rng: random.Random
) -> Node:
    """A valid element with the `wanted` ones in it, and each other optional part by chance."""

    def expand(part: Particle) -> Iterator[Node]:
        if part.least == 0 and not wanted & holds(part) and rng.random() >= fullness:
            return
        if part.kind == "element":
            yield build(part, wanted, fullness, rng)
        elif part.kind == "choice":
            yield from expand(
                rng.choice(
                    [one for one in part.parts if wanted & holds(one)] or part.parts
                )
            )
        else:
            for one in part.parts:
                yield from expand(one)

    attributes = {name: fitting(kind) for name, kind in element.attributes.items()}
    children = [node for part in element.parts for node in expand(part)]
    return Node(
        element.name,
        fitting(element.simple) if element.simple else "",
        attributes,
        children,
    )


@cache
def holds(part: Particle) -> frozenset[Particle]:
    return frozenset([part] if part.kind == "element" else part.children())
