"""Work a register out from FA(3) files alone, and compare Kwit's JSON and workbook with it.

Usage: check_register.py SIDE XML_FOLDER REGISTER_JSONL WORKBOOK

It shares nothing with Kwit: it reads the Ministry's fields by name, and openpyxl reads the workbook.
It prints the totals that it has worked out, and fails at the first difference.
"""

import json
import sys
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from lxml import etree
from openpyxl import load_workbook

# Each row of the summary: the rates that its lines name, its VAT's field, and its columns in JPK_V7.
SUMMARY = {
    "P_13_1": (("23", "22"), "P_14_1", ("K_19",), "K_20"),
    "P_13_2": (("8", "7"), "P_14_2", ("K_17",), "K_18"),
    "P_13_3": (("5",), "P_14_3", ("K_15",), "K_16"),
    "P_13_4": (("4", "3"), "P_14_4", (), None),
    "P_13_5": ((), "P_14_5", (), None),
    "P_13_6_1": (("0 KR",), None, ("K_13",), None),
    "P_13_6_2": (("0 WDT",), None, ("K_21",), None),
    "P_13_6_3": (("0 EX",), None, ("K_22",), None),
    "P_13_7": (("zw",), None, ("K_10",), None),
    "P_13_8": (("np I",), None, ("K_11",), None),
    "P_13_9": (("np II",), None, ("K_11", "K_12"), None),
    "P_13_10": (("oo",), None, (), None),
    "P_13_11": ((), None, ("SprzedazVAT_Marza",), None),
}
ZERO = Decimal(0)
Element = etree._Element


@dataclass
class Row:
    issued: str
    corrects: list[str]
    codes: set[str]
    net: Decimal | None = ZERO
    vat: Decimal | None = ZERO
    gross: Decimal | None = None
    columns: dict[str, Decimal | None] = field(default_factory=dict)


def texts(parent: Element, path: str) -> list[str]:
    found = parent.iterfind("/".join(f"{{*}}{name}" for name in path.split("/")))
    return [" ".join((it.text or "").split()) for it in found]


def number(parent: Element, path: str) -> Decimal | None:
    return next((Decimal(it) for it in texts(parent, path)), None)


def grosze(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def plus(one: Decimal | None, other: Decimal | None) -> Decimal | None:
    return None if one is None or other is None else one + other


def net_in_zloty(fa: Element, net: Decimal, rates: tuple[str, ...]) -> Decimal | None:
    paths = ("FaWiersz/KursWaluty", "KursWalutyZ", "KursWalutyZK")
    named = {Decimal(it) for path in paths for it in texts(fa, path)}
    if len(named) < 2:
        return grosze(net * named.pop()) if named else (None if net else ZERO)
    total = ZERO
    for line in fa.iterfind("{*}FaWiersz"):
        if set(texts(line, "P_12")) & set(rates):
            value, rate = number(line, "P_11"), number(line, "KursWaluty")
            if value is None or rate is None:
                return None
            total += value * rate * (-1 if texts(line, "StanPrzed") else 1)
    return grosze(total)


def summary(fa: Element) -> dict[str, Decimal]:
    """A simplified invoice may state only its total, and the rate on its line."""
    stated = {
        etree.QName(it).localname: (it.text or "").strip()
        for it in fa
        if isinstance(it.tag, str)
    }
    sums = {
        name: Decimal(text)
        for name, text in stated.items()
        if name.startswith(("P_13", "P_14", "P_15"))
    }
    if sums["P_15"] and not sums.keys() & SUMMARY.keys():
        (rate,) = set(texts(fa, "FaWiersz/P_12"))
        net_field, vat_field = next(
            (name, it[1]) for name, it in SUMMARY.items() if rate in it[0]
        )
        vat = (
            grosze(sums["P_15"] * Decimal(rate) / (100 + Decimal(rate)))
            if vat_field
            else ZERO
        )
        sums |= {net_field: sums["P_15"] - vat, vat_field or "": vat}
    return sums


def work_out(fa: Element) -> Row:
    codes = {*texts(fa, "FaWiersz/GTU"), *texts(fa, "FaWiersz/Procedura")}
    codes |= set(texts(fa, "Zamowienie/ZamowienieWiersz/GTUZ"))
    codes |= {name for name in ("FP", "TP") if texts(fa, name) == ["1"]}
    row = Row(
        texts(fa, "P_1")[0], texts(fa, "DaneFaKorygowanej/NrFaKorygowanej"), codes
    )
    sums, is_foreign = summary(fa), texts(fa, "KodWaluty") != ["PLN"]
    for name, (rates, vat_field, net_columns, vat_column) in SUMMARY.items():
        net: Decimal | None = sums.get(name, ZERO)
        vat: Decimal | None = sums.get(vat_field or "", ZERO)
        if is_foreign:
            net = net_in_zloty(fa, sums.get(name, ZERO), rates)
            vat = sums.get(
                f"{vat_field}W", net_in_zloty(fa, sums.get(vat_field or "", ZERO), ())
            )
        row.net, row.vat = plus(row.net, net), plus(row.vat, vat)
        for column, amount in [*((it, net) for it in net_columns), (vat_column, vat)]:
            if column:
                row.columns[column] = plus(row.columns.get(column, ZERO), amount)
    row.gross = plus(row.net, row.vat) if is_foreign else sums["P_15"]
    return row


def exact(value: object) -> Decimal | None:
    return None if value is None else Decimal(str(value))


def same(what: str, kwit: object, worked_out: object) -> None:
    if kwit != worked_out:
        sys.exit(f"{what}: Kwit has {kwit!r}, and the XML gives {worked_out!r}")


def compare(
    name: str, row: Row, sums: dict[str, object], columns: dict[str, object] | None
) -> None:
    for part in ("net", "vat", "gross"):
        same(f"{name} {part}", exact(sums[part]), getattr(row, part))
    if columns is not None:
        for column, amount in row.columns.items():
            same(f"{name} {column}", exact(columns.get(column)) or ZERO, amount or ZERO)
        for code in row.codes:
            same(
                f"{name} {code}",
                columns.get("TypDokumentu" if code == "FP" else code) in ("FP", "1", 1),
                True,
            )


def check_workbook(
    file: Path, is_sales: bool, rows: dict[str, Row], totals: dict[str, Decimal]
) -> None:
    book = load_workbook(file)
    headings, *lines = book.worksheets[0].iter_rows()
    same("the workbook's rows", len(lines), len(rows))
    for line in lines:
        cells = {
            str(heading.value): cell
            for heading, cell in zip(headings, line, strict=True)
        }
        values: dict[str, object] = {name: cell.value for name, cell in cells.items()}
        name = str(values["DowodSprzedazy" if is_sales else "DowodZakupu"])
        compare(
            f"{name} in the workbook", rows[name], values, values if is_sales else None
        )
        issued = datetime.combine(
            date.fromisoformat(rows[name].issued), datetime.min.time()
        )
        same(
            f"{name} date",
            values["DataWystawienia" if is_sales else "DataZakupu"],
            issued,
        )
        kinds = {
            cell.data_type
            for heading, cell in cells.items()
            if heading.startswith(("Nr", "Nazwa", "Dowod"))
        }
        same(f"{name} kinds of text", kinds - {"n"}, {"s"})
        same(
            f"{name} kinds of amount",
            {cells[it].data_type for it in ("net", "vat", "gross")},
            {"n"},
        )
        same(
            f"{name} tax id",
            type(values["NrKontrahenta" if is_sales else "NrDostawcy"]),
            str,
        )
    total = next(
        it for it in book["Totals"].iter_rows(values_only=True) if it[0] == "Total"
    )
    same(
        "the workbook's totals", [exact(it) for it in total[1:4]], list(totals.values())
    )


def main(side: str, folder: Path, register: Path, workbook: Path) -> None:
    *items, last = [json.loads(line) for line in register.read_text().splitlines()]
    invoices = [
        fa
        for file in folder.rglob("*.xml")
        for fa in etree.parse(file).iterfind("{*}Fa")
    ]
    of_month = [fa for fa in invoices if texts(fa, "P_1")[0].startswith(last["month"])]
    rows = {texts(fa, "P_2")[0]: work_out(fa) for fa in of_month}
    same(
        "the numbers",
        Counter(it["number"] for it in items),
        Counter(texts(fa, "P_2")[0] for fa in of_month),
    )
    for item in items:
        row = rows[item["number"]]
        compare(item["number"], row, item, item["jpk"] if side == "sales" else None)
        same(
            f"{item['number']} corrects",
            [it["number"] for it in item["corrects"]],
            row.corrects,
        )
    totals = {
        it: sum((getattr(row, it) or ZERO for row in rows.values()), ZERO)
        for it in ("net", "vat", "gross")
    }
    same("the totals", {it: Decimal(last["totals"][it]) for it in totals}, totals)
    incomplete = sum(None in (row.net, row.vat, row.gross) for row in rows.values())
    same("the incomplete ones", last["totals"]["incomplete"], incomplete)
    for column, amount in last["breakdown"]["jpk"].items():
        parts = (
            row.columns[column] or ZERO
            for row in rows.values()
            if "FP" not in row.codes
        )
        same(f"the sum of {column}", Decimal(amount), sum(parts, ZERO))
    check_workbook(workbook, side == "sales", rows, totals)
    print(
        json.dumps(
            {"invoices": len(rows), "incomplete": incomplete}
            | {it: str(totals[it]) for it in totals}
        )
    )


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
