"""Writes seeded one-step changes of UBL and CII files: en16931_mutations.py FOLDER SOURCE..."""

import argparse
import copy
import re
from decimal import Decimal
from pathlib import Path
from random import Random

from lxml import etree

STEPS = [Decimal(step) for step in ("0.001", "0.01", "0.5", "1", "-1", "100")]
WORDS = [
    "ZZ",
    "S",
    "E",
    "O",
    "DE",
    "USD",
    "381",
    "true",
    "2019-01-01",
    "20190101",
    "0088",
    "C62",
]


def mutate(element: etree._Element, random: Random) -> str:
    """Changes the element, and says how."""
    parent, following, text = element.getparent(), element.getnext(), element.text or ""
    assert parent is not None
    changes = ["drop", "repeat"]
    changes += ["swap"] if following is not None else []
    changes += ["attribute"] * 2 if element.attrib else []
    changes += ["empty", "long", "word"] if len(element) == 0 else []
    changes += ["amount"] * 3 if re.fullmatch(r"-?\d+(\.\d+)?", text) else []
    match change := random.choice(changes):
        case "drop":
            parent.remove(element)
        case "repeat":
            element.addnext(copy.deepcopy(element))
        case "swap" if following is not None:
            following.addnext(element)
        case "attribute":
            name = random.choice(sorted(element.keys()))
            if random.random() < 0.5:
                del element.attrib[name]
            else:
                element.set(name, random.choice(WORDS))
        case "empty":
            element.text = ""
        case "long":
            element.text = text + "X" * random.choice([30, 130, 400])
        case "word":
            element.text = random.choice(WORDS)
        case "amount":
            element.text = str(Decimal(text) + random.choice(STEPS))
    return change


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()
    random = Random(arguments.seed)
    for number in range(arguments.count):
        source = random.choice(arguments.sources)
        tree = etree.parse(str(source), etree.XMLParser(remove_comments=True))
        element = random.choice(list(tree.getroot().iterdescendants()))
        place = f"{source.stem}-{element.sourceline}-{etree.QName(element).localname}"
        change = mutate(element, random)
        tree.write(
            str(arguments.folder / f"{number:04}-{place}-{change}.xml"),
            encoding="UTF-8",
        )


if __name__ == "__main__":
    main()
