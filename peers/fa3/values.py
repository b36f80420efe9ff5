"""Values for a simple type: one that fits, and many at and beyond its edges."""

import random
import re
import string
from datetime import date, datetime, timedelta
from functools import cache

from official import ROOT, Simple


def spaced(values: str) -> list[str]:
    return values.split()


LINK = "https://pay.example.test/a?IPKSeF=123abcDEF4567"
PATTERNED = [
    "9999999999",
    "9999999999-12345",
    "9999999999-20261201-0123456789AB-CD",
    "9999999999-20200131-012345-6789AB-CD",
    "M123456789-99991231-0123456789AB-CD",
    "ABC1234567-21001001-0123456789AB-CD",
    "123456789",
    "12345678901234",
    "ABCDPLPW",
    "ABCDPL12XX3",
    "A+B*12345678",
    "a@example.test",
    "123abcDEF4567",
    LINK,
    "http://a-1.b.pl:8080?x=1&IPKSeF=123abcDEF4567&y=?#z z",
]
NUMBERS = spaced(
    "0 -0 +0 00 -1 +1 01 +01 1. 1.0 .5 -.5 . - + +-1 1e2 1,5 1_0 0x1 NaN INF 00.5 -0.0 -0.000001 "
    "99.999999 100 0100 100.0000000 100.000001 101 127 128 255 256 257 1.1000000000"
) + ["1 000", "1\u00a0000", "0" * 40 + "1", "9" * 40]
DAYS = spaced(
    "2028-02-29 2027-02-29 2026-04-31 2026-13-01 2026-00-10 2026-01-00 2026-1-1 20261201 01.12.2026 "
    "2026-12-01Z 2026-12-01+01:00 +2026-12-01 -2026-12-01 02026-12-01 0000-01-01 2026-12-01T00:00:00Z"
)
CLOCKS = spaced(
    "T10:00:00 T10:00Z T24:00:00Z T24:00:01Z T24:00:00.0Z T24:00:00.1Z T23:59:60Z T23:60:00Z T1:00:00Z "
    "T10:00:00.Z T10:00:00.1234567890123Z T10:00:00,1Z t10:00:00Z T10:00:00z T10:00:00+14:00 "
    "T10:00:00+14:01 T10:00:00-14:00 T10:00:00-13:59 T10:00:00+01:60 T10:00:00+0100 T10:00:00+01 "
    "T10:00:00-00:00 T10:00:00Z+01:00 T10:00:00+99:99"
) + ["", " 10:00:00Z", "T10:00:00 ", "T10:00:00 Z", "T10:00:00+01:00 "]


@cache
def fitting(kind: Simple) -> str:
    if word := kind.last("fixed") or kind.last("enumeration"):
        return word
    if kind.base in ("date", "dateTime"):
        return "2026-12-01" if kind.base == "date" else "2026-12-01T10:00:00Z"
    if kind.base in ("decimal", "integer", "nonNegativeInteger"):
        return "1"
    return (
        matching(kind)[0]
        if kind.all("pattern")
        else "x" * int(kind.last("minLength") or 1)
    )


def matching(kind: Simple) -> list[str]:
    return [
        text
        for text in PATTERNED
        if any(re.fullmatch(pattern, text) for pattern in kind.all("pattern"))
    ]


def edges(kind: Simple) -> list[str]:
    """Few enough to try on every element, and enough to tell its type from any other."""
    good = fitting(kind)
    values = ["", f" {good} ", f"0{good}", "x"]
    for facet, bound in kind.facets:
        if facet in ("minLength", "maxLength"):
            for length in (int(bound) - 1, int(bound), int(bound) + 1):
                start = (
                    f"{LINK}&"
                    if LINK in matching(kind)
                    else "a@"
                    if "@" in good
                    else ""
                )
                values.append(start.ljust(length, "ż")[: max(length, 0)])
        elif facet in ("minInclusive", "maxInclusive", "minExclusive"):
            values += around(kind.base, bound)
        elif facet == "fractionDigits":
            values += ["-1." + "1" * int(bound), "1." + "1" * (int(bound) + 1)]
        elif facet == "totalDigits":
            most = int(bound) - int(kind.last("fractionDigits") or 0)
            values += ["9" * most, "9" * (most + 1)]
    words = kind.all("enumeration")
    if words and good.isdigit() and kind.base != "token":
        values += [str(number) for number in range(int(good) + 2)]
    elif words:
        values += words + ["I_42"] if len(words) < 20 else ["PL", "EL", "GR", "PLN"]
    elif kind.all("pattern") and kind.base not in ("decimal", "date"):
        values += PATTERNED
    return list(dict.fromkeys(values))


def around(base: str, bound: str) -> list[str]:
    if base == "date":
        return [str(date.fromisoformat(bound) + timedelta(days)) for days in (-1, 0, 1)]
    if base == "dateTime":
        instant = datetime.fromisoformat(bound.removesuffix("Z"))
        return [
            (instant + timedelta(seconds=step)).isoformat() + "Z" for step in (-1, 0, 1)
        ]
    return [str(int(bound) + step) for step in (-1, 0, 1)]


def oddities(kind: Simple, rng: random.Random) -> list[str]:
    """The longer list that each type is tried with once."""
    good = fitting(kind)
    values = [
        " ",
        "\n",
        f"\t{good}",
        f"{good}\r\n",
        f"\u00a0{good}",
        f"{good}\u0085",
        good.lower(),
        good * 2,
    ]
    if most := int(kind.last("maxLength") or 0):
        for length in (most, most + 1):
            values += ["😀" * length, "e\u0301".ljust(length, "<")]
            values += [
                f"a{gap}".ljust(length - 1 + len(gap), "b")
                for gap in ("  ", "\r\n", "\t")
            ]
    if kind.base in ("decimal", "integer", "nonNegativeInteger", "byte"):
        values += NUMBERS + [
            f"{'9' * whole}.{'9' * part}"
            for whole in (2, 14, 16, 17)
            for part in (2, 6, 8)
        ]
    elif kind.base == "date":
        values += DAYS
    elif kind.base == "dateTime":
        values += [f"2026-12-01{clock}" for clock in CLOCKS] + [
            f"{day}T10:00:00Z" for day in DAYS
        ]
        for bound in kind.all("minInclusive") + kind.all("maxInclusive"):
            zones = ("", "+01:00", "-01:00", ".000Z", ".001Z")
            values += [
                near[:-1] + zone for near in around(kind.base, bound) for zone in zones
            ]
    elif words := kind.all("enumeration"):
        values += words + [typo(rng.choice(words), rng) for _ in range(20)]
        if len(words) > 20 and not kind.last("fixed"):
            values += code_like(len(good))
    else:
        values += [
            typo(text, rng) for text in matching(kind) for _ in range(3 * len(text))
        ]
        values += [
            "0999999999",
            "1009999999",
            "1019999999",
            "1109999999",
            "@@@",
            "@a",
            "a@",
            "a b@c",
        ]
    return list(dict.fromkeys(values))


def code_like(length: int) -> list[str]:
    """Every pair of letters. Of longer codes, all that Kwit lists, which finds any that it should not."""
    if length == 2:
        return [a + b for a in string.ascii_uppercase for b in string.ascii_uppercase]
    source = (ROOT / "crates/documents/src/fa3/form/codes.rs").read_text(
        encoding="utf-8"
    )
    return re.findall(rf"\b[A-Z]{{{length}}}\b", source)


def typo(text: str, rng: random.Random) -> str:
    at = rng.randrange(len(text) + 1)
    return (
        text[:at]
        + rng.choice(["", *"001234 9AFGMazż-.:/?&#@=_"])
        + text[at + rng.randrange(2) :]
    )
