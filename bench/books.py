"""A month of 100,000 invoices: its registers in each form, and the buyer's payment list.

Usage: books.py [--count N]

Each figure is the median of three runs. With BENCH_POSTGRES, it is all done on PostgreSQL too.
"""

import argparse
import json
import os
import random
import subprocess
import time
from pathlib import Path
from typing import Any

from run import KWIT, SELLER, Api, Variables, measure, median, running, site

# They belong to one client. An hour's exports for one tax id would not bring all the invoices.
BUYERS = ("1111111111", "7770000005", "5555555555")
MONTH = "2026-12"
DATABASE = "kwit_bench_books"


def party(name: str, nip: str) -> dict[str, Any]:
    address = {
        "street": "Próbna 2",
        "postal_code": "30-001",
        "city": "Kraków",
        "country": "PL",
    }
    return {"name": name, "tax_id": f"PL{nip}", "address": address}


def invoice(place: int, count: int, dice: random.Random) -> dict[str, Any]:
    """It has three lines at up to three rates, and every tenth is in euros."""
    lines = [
        {
            "name": "Towar",
            "quantity": str(dice.randint(1, 40)),
            "unit_price": f"{dice.randint(1, 3000)}.{dice.randint(0, 99):02}",
            "vat_rate": dice.choice(["23", "8", "5"]),
        }
        for _ in range(3)
    ]
    in_euros = {"currency": "EUR", "exchange_rate": f"4.2{dice.randint(100, 999)}"}
    return {
        "channel": "PL-KSEF",
        "number": f"FV/{place + 1}/12/2026",
        "issue_date": f"{MONTH}-{1 + place * 28 // count:02}",
        "currency": "PLN",
        "seller": party("Przykładowy Sprzedawca sp. z o.o.", SELLER),
        "buyer": party(
            f"Przykładowy Nabywca, oddział {dice.randint(1, 9999)}",
            BUYERS[place % len(BUYERS)],
        ),
        "lines": lines,
    } | (in_euros if place % 10 == 0 else {})


def fill(variables: Variables, count: int) -> None:
    data, dice = Path(variables["KWIT_DATA_DIR"]), random.Random(1)
    (data / "secret").write_text("sandbox")
    (data / "in").mkdir()
    for start in range(0, count, 10_000):
        with (data / "in" / f"{start:07}.jsonl").open("w") as file:
            for place in range(start, min(count, start + 10_000)):
                print(json.dumps(invoice(place, count, dice)), file=file)
    for words in (
        f"send {data / 'in'}",
        "clients create buyer",
        *(
            f"credentials add --client buyer --nip {nip} --token-file {data / 'secret'} --sync"
            for nip in BUYERS
        ),
        "inbox --client buyer --number none",
    ):
        subprocess.run(
            [KWIT, *words.split()], env=variables, check=True, capture_output=True
        )


def paged(variables: Variables, count: int) -> str:
    with running("serve", variables | {"KWIT_API__BUDGETS": "off"}) as server:
        api, path = Api(server), f"/register?client=local&month={MONTH}&limit=1000"
        start = time.perf_counter()
        page = api.call(path)
        first, listed = time.perf_counter() - start, len(page["items"])
        while page["next"]:
            page = api.call(f"{path}&cursor={page['next']}")
            listed += len(page["items"])
        seconds = time.perf_counter() - start
        status = (Path("/proc") / server["pid"] / "status").read_text()
    if not listed == page["totals"]["invoices"] == count:
        raise SystemExit(f"the register has {listed} invoices")
    peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return f"{first:.2f} s for the first, {seconds:.2f} s for all, {peak:.0f} MB"


def run(name: str, variables: Variables, count: int) -> None:
    fill(variables, count)
    file = Path(variables["KWIT_DATA_DIR"]) / "out"
    commands = {
        "sales as a workbook": f"register --client local --month {MONTH} -o {file}.xlsx",
        "sales as CSV": f"register --client local --month {MONTH} -o {file}.csv",
        "one buyer's purchases as a workbook": f"register --client buyer --side purchases --taxpayer PL{BUYERS[0]} --month {MONTH} -o {file}.xlsx",
        "the payment list as a workbook": f"payments --client buyer -o {file}.xlsx",
    }
    for what, words in commands.items():
        print(
            f"{name}, {what}: {median([measure([KWIT, *words.split()], variables)[0] for _ in range(3)])}"
        )
    print(f"{name}, sales as pages of 1,000 over HTTP: {paged(variables, count)}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--count", type=int, default=100_000)
    count = parser.parse_args().count
    with site() as variables:
        run("SQLite", variables, count)
    if server := os.environ.get("BENCH_POSTGRES"):
        for sql in (
            f"DROP DATABASE IF EXISTS {DATABASE}",
            f"CREATE DATABASE {DATABASE}",
        ):
            subprocess.run(["psql", "-q", server, "-c", sql], check=True)
        with site(
            KWIT_DATABASE_URL=f"{server.rpartition('/')[0]}/{DATABASE}"
        ) as variables:
            run("PostgreSQL", variables, count)


if __name__ == "__main__":
    main()
