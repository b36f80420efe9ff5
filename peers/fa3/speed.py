"""Compares how many FA(3) files Kwit and lxml check in a CPU second, on one core. Linux only.

Usage: speed.py [FILE...], by default the Ministry's examples. Both start from bytes in memory.
lxml parses and validates, with its schema compiled beforehand; Kwit does its whole intake.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from official import ROOT, Validator, samples

ROUNDS = 5


def kwit_rate(paths: list[Path]) -> float:
    command = [
        "cargo",
        "bench",
        "-q",
        "-p",
        "kwit-documents",
        "--bench",
        "read_xml",
        "--",
        *map(str, paths),
    ]
    result = json.loads(
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    )
    if result["valid"] != result["checked"]:
        sys.exit("Kwit refused a file")
    return float(result["checked"] / result["cpu_seconds"])


def lxml_rate(validator: Validator, files: list[bytes]) -> float:
    start, checked = time.process_time(), 0
    while time.process_time() - start < 1:
        if any(validator.fault(file) for file in files):
            sys.exit("lxml refused a file")
        checked += len(files)
    return checked / (time.process_time() - start)


def main() -> None:
    paths = [Path(argument).resolve() for argument in sys.argv[1:]] or samples()
    validator, files = Validator(), [path.read_bytes() for path in paths]
    kwit, lxml = zip(
        *((kwit_rate(paths), lxml_rate(validator, files)) for _ in range(ROUNDS)),
        strict=True,
    )
    print(
        f"{len(files)} files of {sum(map(len, files)) // len(files)} bytes on average, {ROUNDS} rounds"
    )
    for name, rates in (("Kwit", kwit), ("lxml", lxml)):
        print(
            f"{name}: {statistics.median(rates):,.0f} a CPU second ({min(rates):,.0f} to {max(rates):,.0f})"
        )
    print(f"ratio of medians: {statistics.median(kwit) / statistics.median(lxml):.1f}")


if __name__ == "__main__":
    main()
