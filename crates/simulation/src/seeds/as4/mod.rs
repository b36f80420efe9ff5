//! Direct AS4's part in a run.

mod faults;

use jiff::{Timestamp, civil::Date};
use kwit_core::State;
use kwit_engine::{AttemptOutcome, NewCredential};
use kwit_sandbox::{Effect, Fault, PeppolEffect, PeppolMessage};

use super::{
    Network,
    dice::Dice,
    judge::Findings,
    plot::Plot,
    record::{Case, Record},
};
use crate::peppol;

pub struct As4;

fn messages<'a>(record: &'a Record, case: &Case) -> impl Iterator<Item = &'a PeppolMessage> + use<'a> {
    let id = case.detail.invoice.id.to_string();
    record.ledger.peppol.iter().filter(move |message| message.instance_id == id)
}

fn fired(record: &Record, effects: &[PeppolEffect]) -> bool {
    let is_one = |effect: &Effect| effect.downcast().is_some_and(|it| effects.contains(it));
    record.faults.iter().any(|(_, it)| it.fired > 0 && is_one(&it.fault.effect))
}

impl Network for As4 {
    fn seller(&self, index: usize) -> String {
        ["BE0999999922", "BE0777777771", "BE0666666644"][index].to_owned()
    }

    fn credential(&self, seller: &str) -> NewCredential {
        peppol::credential("PEPPOL", seller, &["own"])
    }

    fn document(&self, seller: &str, number: &str, variant: usize, issued: Date) -> Vec<u8> {
        format!("{}<!-- {variant} -->", peppol::bis(seller, number, issued)).into_bytes()
    }

    fn faults(&self, dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
        faults::draw(dice, plot)
    }

    fn fault_names(&self) -> Vec<&'static str> {
        faults::KINDS.iter().map(|&(name, _)| name).collect()
    }

    fn explains(&self, record: &Record, case: &Case, attended: bool) -> bool {
        use PeppolEffect::*;
        let is_unknown = case.detail.attempts.last().is_some_and(|it| it.outcome == AttemptOutcome::Unknown);
        let any_fault = record.faults.iter().any(|(_, it)| it.fired > 0);
        match case.problem_code() {
            "receipt-missing" => is_unknown && (any_fault || !record.log.blows.is_empty()),
            "duplicate-unverified" => fired(record, &[DuplicateError]) && messages(record, case).count() > 1,
            "receipt-invalid" => fired(record, &[WrongDigest, WrongSigner]),
            "buyer-not-registered" => !attended && fired(record, &[NotRegistered]),
            "smp-untrusted" => !attended && fired(record, &[SmpTampered, SmpUntrusted]),
            // Deferred for longer than the budget.
            "dns-failed" | "smp-unavailable" | "revocation-unknown" | "access-point-unavailable" => {
                !attended && any_fault
            }
            _ => false,
        }
    }

    fn refused_for_good(&self, _: &Record, _: &Case) -> bool {
        false
    }

    fn has_receipt(&self, _: &Record, _: &Case) -> bool {
        true
    }

    fn judge(&self, record: &Record, findings: &mut Findings) {
        for case in &record.cases {
            let (name, sent) = (case.name(), messages(record, case).collect::<Vec<_>>());
            let delivered: Vec<_> = sent.iter().filter(|it| it.delivered).collect();
            findings.require(delivered.len() <= 1, || {
                format!("resent: {name} was delivered {} times", delivered.len())
            });
            let is_same = sent.iter().all(|it| it.request_hash == sent[0].request_hash);
            findings.require(is_same, || format!("resent: {name} was repeated in other bytes"));

            let receipt = String::from_utf8_lossy(case.receipt.as_deref().unwrap_or_default());
            let is_proven = |it: &PeppolMessage| {
                case.detail.invoice.network_id.as_ref() == Some(&it.message_id)
                    && receipt.contains(&it.message_id)
            };
            let holds = match case.state() {
                State::Accepted => delivered.iter().any(|it| is_proven(it)),
                State::DeadLetter | State::Rejected => delivered.is_empty(),
                _ => !case.is_withdrawn() || delivered.is_empty(),
            };
            findings.require(holds, || format!("{}: {name}, against the ledger", case.state()));
        }
        let repeated = |case: &&Case| case.state() == State::Accepted && messages(record, case).count() > 1;
        findings.count("receipt got by a repeat", record.cases.iter().filter(repeated));
        let missing = record.cases.iter().filter(|case| case.problem_code() == "receipt-missing");
        findings.count("message left as: receipt-missing", missing);
    }

    fn trace(&self, record: &Record) -> Vec<(Timestamp, String)> {
        let taken = record.ledger.peppol.iter().map(
            |PeppolMessage { number, message_id, delivered, taken_at, .. }| {
                (*taken_at, format!("ap      takes {number:?} as {message_id}, delivered: {delivered}"))
            },
        );
        record.call_trace().chain(taken).collect()
    }
}
