"""Prints documents with the official schema's verdict on each, one JSON object a line.

Usage: verdicts.py [SEED]. The last line tells how much of the schema the valid documents used.
"""

import copy
import json
import random
import sys
from collections.abc import Iterator
from xml.etree import ElementTree

from documents import DECLARATION, Node, build, parsed
from official import (
    NAMESPACE,
    Description,
    Particle,
    Simple,
    Validator,
    examples,
    samples,
)
from values import NUMBERS, PATTERNED, edges, oddities, spaced

Case = tuple[str, str]
Path = tuple[Particle, ...]

# Kwit refuses a larger file unread, so it has no verdict to compare.
LARGEST = 6_000_000
XSI = 'xmlns:i="http://www.w3.org/2001/XMLSchema-instance"'
IN_TAGS = [
    *(
        f"{XSI} i:{rest}"
        for rest in ('nil="true"', 'nil="false"', 'schemaLocation="a b"', 'other="1"')
    ),
    *(
        'xmlns=""',
        'xmlns="urn:x"',
        f"xmlns='{NAMESPACE}'",
        'xmlns:p=""',
        'xmlns:p="urn:x"',
        'xml:lang="pl"',
    ),
    *(
        'xmlns:p="urn:x" xmlns:p="urn:x"',
        'xmlns:p="urn:x"xmlns:q="urn:x"',
        'xmlns:xml="urn:x"',
        'p:a="1"',
    ),
    *(
        'xmlns:p = "urn:&amp;"',
        'xmlns:p="urn:&"',
        'xmlns:p="urn:<"',
        'xmlns:1="urn:x"',
        'a="1"',
        "a",
        "\n",
    ),
]
ANYWHERE = [
    *"<>&/=\"' \n\r\t:;x1\x00\x0b\x7f\x85\ufffe\ufeff\u00a0",
    *spaced(
        "<!--x--> <!--x--y--> <!--x---> <!----> <!---> <!--> <![CDATA[]]> <![CDATA[1]]> <![cdata[]]> ]]> ]]"
    ),
    *spaced(
        "&amp; &#32; &#x31; &#X31; &#+49; &#0; &#xD800; &#x110000; &#; &nbsp; <a/> </a> <> </> <!x>"
    ),
    *("<![CDATA[ ]]>", DECLARATION, ""),
]


class Cases:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.root = Description().root
        self.used: set[str] = set()
        self.tried: set[Simple] = set()

    def valid(self) -> Iterator[Case]:
        for file in samples() + examples():
            yield file.name, file.read_bytes().decode()
        for path in self.root.paths():
            root, _ = self.reach(path, 0.0)
            self.used.update(name for name, _ in root.walk())
            yield spelled(path), root.document()
        for _ in range(30):
            yield "a full document", build(self.root, set(), 0.9, self.rng).document()

    def mutated(self) -> Iterator[Case]:
        for path in self.root.paths():
            for mutate in (self.values, self.presence, self.counts):
                yield from (
                    (f"{spelled(path)}: {what}", document)
                    for what, document in mutate(path)
                )
        yield from self.shuffled_samples()
        yield from self.damaged_markup()

    def reach(self, path: Path, fullness: float) -> tuple[Node, list[Node]]:
        """A valid document, and its elements along `path`."""
        nodes = [build(self.root, set(path), fullness, self.rng)]
        for element in path[1:]:
            nodes.append(nodes[-1].child(element.name))
        return nodes[0], nodes

    def values(self, path: Path) -> Iterator[Case]:
        root, (*_, node) = self.reach(path, 0.0)
        for name, kind in path[-1].attributes.items():
            good = node.attributes.pop(name)
            yield f"no @{name}", root.document()
            for node.attributes[name] in self.candidates(kind) + [good]:
                yield f"@{name}={node.attributes[name]!r}", root.document()
        if simple := path[-1].simple:
            for node.text in self.candidates(simple):
                yield f"{node.text[:80]!r} ({len(node.text)})", root.document()

    def candidates(self, kind: Simple) -> list[str]:
        is_new = kind not in self.tried
        self.tried.add(kind)
        return edges(kind) + (oddities(kind, self.rng) if is_new else [])

    def presence(self, path: Path) -> Iterator[Case]:
        """Takes away each element that comes with this one, and adds each of its next siblings."""
        if len(path) == 1:
            return
        root, (*_, parent, node) = self.reach(path, 0.0)
        siblings = list(path[-2].children())
        order = [sibling.name for sibling in siblings]
        own, place = parent.children, order.index(node.name)
        for gone in own:
            parent.children = [child for child in own if child is not gone]
            yield f"without {gone.name}", root.document()
        for sibling in siblings[place + 1 : place + 6]:
            if all(child.name != sibling.name for child in own):
                added = build(sibling, set(), 0.0, self.rng)
                parent.children = sorted(
                    [*own, added], key=lambda child: order.index(child.name)
                )
                yield f"with {sibling.name}", root.document()
        if (at := own.index(node)) > 0:
            parent.children = [*own[: at - 1], node, own[at - 1], *own[at + 1 :]]
            yield "too early", root.document()

    def counts(self, path: Path) -> Iterator[Case]:
        if len(path) == 1:
            return
        root, (*_, parent, node) = self.reach(path, 0.0)
        own, at = parent.children, parent.children.index(node)
        most = min(path[-1].most, LARGEST // len(node.markup()) - 100)
        for count in {most, most + 1} - {1}:
            parent.children = own[:at] + [node] * count + own[at + 1 :]
            yield f"{count} times", root.document()

    def shuffled_samples(self) -> Iterator[Case]:
        for file in samples():
            for _ in range(100):
                root = parsed(ElementTree.parse(file).getroot())
                yield (
                    f"{file.name}: {[self.shuffle(root) for _ in range(self.rng.randint(1, 2))]}",
                    root.document(),
                )

    def shuffle(self, root: Node) -> str:
        pairs = [
            (parent, child) for _, parent in root.walk() for child in parent.children
        ]
        (parent, node), (elsewhere, other) = (
            self.rng.choice(pairs),
            self.rng.choice(pairs),
        )
        how = self.rng.choice(["drop", "move", "copy", "rename", "retype", "empty"])
        if how in ("drop", "move"):
            parent.children.remove(node)
        if how in ("move", "copy"):
            target = self.rng.choice([parent, parent, elsewhere, other])
            target.children.insert(
                self.rng.randint(0, len(target.children)), copy.deepcopy(node)
            )
        elif how == "rename":
            node.name = self.rng.choice([other.name, node.name.lower()])
        elif how == "retype":
            node.text = self.rng.choice([other.text, *NUMBERS, *PATTERNED])
        elif how == "empty":
            node.text, node.children = "", []
        return f"{how} {node.name}"

    def damaged_markup(self) -> Iterator[Case]:
        text = self.reach((self.root,), 0.0)[0].document()
        tags = [at for at in range(len(DECLARATION), len(text)) if text[at] == ">"]
        for piece in IN_TAGS:
            for at in tags[:6]:
                yield f"{piece!r} in the tag at {at}", f"{text[:at]} {piece}{text[at:]}"
        for piece in ANYWHERE:
            places = [len(DECLARATION), len(text)] + [
                at + 1 for at in self.rng.sample(tags, 8)
            ]
            for at in places + self.rng.sample(range(len(DECLARATION), len(text)), 20):
                rest = text[at + (not piece) :]
                yield (
                    f"{piece!r} after {text[at - 20 : at]!r}",
                    text[:at] + piece + rest,
                )
        for at in range(0, len(text), 7):
            yield f"cut at {at}", text[:at]


def spelled(path: Path) -> str:
    return "".join(f"/{element.name}" for element in path)


def main() -> None:
    cases, validator = Cases(int(sys.argv[1]) if sys.argv[1:] else 1), Validator()
    for is_mutated, stream in ((False, cases.valid()), (True, cases.mutated())):
        for name, document in stream:
            fault = validator.fault(document.encode())
            if fault and not is_mutated:
                sys.exit(f"{name} was meant to be valid: {fault}")
            print(
                json.dumps(
                    {
                        "name": name,
                        "document": document,
                        "fault": fault,
                        "mutated": is_mutated,
                    }
                )
            )
    paths = list(cases.root.paths())
    kinds = {
        kind
        for *_, last in paths
        for kind in (last.simple, *last.attributes.values())
        if kind
    }
    unused = sorted({spelled(path) for path in paths} - cases.used) + [
        str(kind) for kind in kinds - cases.tried
    ]
    print(json.dumps({"elements": len(paths), "types": len(kinds), "unused": unused}))


if __name__ == "__main__":
    main()
