"""Compares how many UBL files Kwit and Saxon check in a CPU second, on one core. Linux only.

Usage: en16931_speed.py FILE... Both start from text in memory, and Saxon's rules are compiled
beforehand. Saxon parses and applies CEN's rules alone. Kwit does its whole intake: the structure,
CEN's rules, those of the profile that the file declares, and the facts.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from en16931_verdicts import OFFICIAL, SAXON, UBL_RULES, stylesheet

ROUNDS = 5
BENCHMARK = [
    "cargo",
    "bench",
    "-q",
    "-p",
    "kwit-documents",
    "--bench",
    "read_xml",
    "--",
]


def kwit_rate(paths: list[Path]) -> float:
    root = Path(__file__).parent.parent
    output = subprocess.check_output([*BENCHMARK, *map(str, paths)], cwd=root)
    result = json.loads(output)
    if result["valid"] != result["checked"]:
        sys.exit("Kwit refused a file")
    return float(result["checked"] / result["cpu_seconds"])


def saxon_rate(texts: list[str]) -> float:
    rules = stylesheet(OFFICIAL / UBL_RULES[0])
    start, checked = time.process_time(), 0
    while time.process_time() - start < 1:
        for text in texts:
            report = rules.transform_to_string(xdm_node=SAXON.parse_xml(xml_text=text))
            if 'flag="fatal"' in report:
                sys.exit("Saxon refused a file")
        checked += len(texts)
    return checked / (time.process_time() - start)


def main() -> None:
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    texts = [path.read_text(encoding="utf-8-sig") for path in paths]
    kwit, saxon = zip(
        *((kwit_rate(paths), saxon_rate(texts)) for _ in range(ROUNDS)), strict=True
    )
    size = statistics.mean(path.stat().st_size for path in paths)
    print(f"{len(paths)} files of {size:,.0f} bytes on average, {ROUNDS} rounds")
    for name, rates in (("Kwit", kwit), ("Saxon", saxon)):
        spread = f"{min(rates):,.0f} to {max(rates):,.0f}"
        print(f"{name}: {statistics.median(rates):,.0f} a CPU second ({spread})")
    print(f"ratio of medians: {statistics.median(kwit) / statistics.median(saxon):.1f}")


if __name__ == "__main__":
    main()
