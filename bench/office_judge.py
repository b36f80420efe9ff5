"""Holds what Kwit says after `office`'s day against the sandbox's ledger."""

from collections import Counter
from typing import Any

from office_month import COPY_DOMAIN

# A network, and an invoice's number.
Taken = Counter[tuple[str, str]]


def taken_in(ledger: Any) -> Taken:
    """How often each network took each number in."""
    lists = {
        "ksef": ledger["copies"],
        "anaf": ledger["anaf"],
        "fr_pa": ledger["fr_pa"],
        "peppol": ledger["hand_offs"]
        + [message for message in ledger["peppol"] if message["delivered"]],
    }
    taken = Counter((name, it["number"]) for name in lists for it in lists[name])
    for mail in ledger["mails"]:
        number, _, domain = mail["to"][0].partition("@")
        if domain != COPY_DOMAIN:
            number = mail["attachments"][0]["number"]
        taken["mail", number] += 1
    return taken


def for_the_buyer(taken: Taken) -> Counter[str]:
    """The numbers that the buying client's inbox must hold."""
    elsewhere = {("ksef", "abroad"), ("mail", "mailed")}
    return Counter(
        number
        for network, number in taken
        if (network, number.rpartition("-")[2]) not in elsewhere
    )


def sending(acknowledged: list[str], invoices: list[Any], taken: Taken) -> list[str]:
    faults = [f"{what} came {n} times" for what, n in taken.items() if n > 1]
    if sorted(acknowledged) != sorted(invoice["id"] for invoice in invoices):
        faults.append("the stored invoices are not the acknowledged ones")
    for invoice in invoices:
        own = {
            "PL-KSEF": ["ksef"],
            "RO-EFACTURA": ["anaf"],
            "FR-PA": ["fr_pa"],
        }.get(invoice["channel"], ["peppol", "mail"])
        came = any((network, invoice["number"]) in taken for network in own)
        if invoice["state"] == "accepted" and not came:
            faults.append(f"{invoice['number']} is accepted, but never came")
    return faults


def copying(invoices: list[Any], taken: Taken) -> list[str]:
    faults = []
    for invoice in invoices:
        number = invoice["number"]
        network = {"abroad": "peppol", "mailed": "mail"}.get(number.rpartition("-")[2])
        states = [copy["state"] for copy in invoice["copies"]]
        if len(states) != (1 if network else 0):
            faults.append(f"{number} has {len(states)} copies")
        elif states == ["sent"] and (network, number) not in taken:
            faults.append(f"the copy of {number} is sent, but never came")
    return faults


def receiving(inbox: list[Any], taken: Taken) -> list[str]:
    held, due = Counter(it["number"] for it in inbox), for_the_buyer(taken)
    return [f"{number} is not in the inbox" for number in due - held] + [
        f"{number} is in the inbox once too often" for number in held - due
    ]


def quotas(ledger: Any) -> list[str]:
    return [f"a 429 on {it['route']}" for it in ledger["calls"] if it["throttle"]]
