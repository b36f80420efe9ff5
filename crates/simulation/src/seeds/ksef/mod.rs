//! KSeF's part in a run.

mod faults;
mod judge;

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{Timestamp, civil::Date};
use kwit_core::State;
use kwit_engine::NewCredential;
use kwit_sandbox::{DocumentCopy, Effect, Fault, KsefEffect, Outcome};

use super::{
    Network,
    dice::Dice,
    judge::Findings,
    plot::Plot,
    record::{Case, Record},
};
use crate::{fa3, nip, token_credential};

pub struct Ksef;

/// The copies of an invoice's bytes that KSeF holds, whoever sent them.
fn copies<'a>(record: &'a Record, case: &Case) -> impl Iterator<Item = &'a DocumentCopy> + use<'a> {
    let hash = BASE64_STANDARD.encode(case.sha256.0);
    record.ledger.copies.iter().filter(move |copy| copy.hash == hash)
}

fn fired(record: &Record, is_it: impl Fn(&Effect) -> bool) -> bool {
    record.faults.iter().any(|(_, it)| it.fired > 0 && is_it(&it.fault.effect))
}

impl Network for Ksef {
    fn seller(&self, index: usize) -> String {
        nip(index)
    }

    fn credential(&self, seller: &str) -> NewCredential {
        token_credential(seller)
    }

    fn document(&self, seller: &str, number: &str, variant: usize, issued: Date) -> Vec<u8> {
        [fa3(seller, number, issued), format!("<!-- {variant} -->").into_bytes()].concat()
    }

    fn faults(&self, dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
        faults::draw(dice, plot)
    }

    fn fault_names(&self) -> Vec<&'static str> {
        faults::KINDS.iter().map(|&(name, _)| name).collect()
    }

    fn explains(&self, record: &Record, case: &Case, attended: bool) -> bool {
        let Some(last) = copies(record, case).filter(|copy| !copy.planted).last() else { return false };
        let denied = || fired(record, |effect| matches!(effect, Effect::Exception { .. }));
        match (case.state(), case.problem_code(), &last.outcome) {
            (State::Rejected, ..) => matches!(last.shown_status, 430 | 450),
            (_, "number-clash", Outcome::Duplicate { original }) => {
                !copies(record, case).any(|copy| copy.ksef_number.as_ref() == Some(original))
            }
            (_, "budget-spent", _) => last.shown_status == faults::UNLISTED_STATUS,
            (_, "no-permission", _) => !attended && last.shown_status == 410,
            (_, "attachment-not-allowed", _) => !attended && last.shown_status == 415,
            (_, "duplicate-unverified", Outcome::Duplicate { .. }) => !attended && denied(),
            _ => false,
        }
    }

    fn refused_for_good(&self, record: &Record, case: &Case) -> bool {
        let waits = case.state() == State::Accepted
            || matches!(case.problem_code(), "credential-refused" | "security-block");
        waits && fired(record, |effect| matches!(effect, Effect::LoginStatus { code: 480 }))
    }

    /// A receipt is fetched through its session, which a 440 may not name.
    fn has_receipt(&self, record: &Record, case: &Case) -> bool {
        !copies(record, case).any(|copy| copy.shown_status == 440)
            || !fired(record, |effect| {
                matches!(effect.downcast(), Some(KsefEffect::WrongOriginalSession { .. }))
            })
    }

    fn judge(&self, record: &Record, findings: &mut Findings) {
        judge::judge(record, findings);
    }

    fn trace(&self, record: &Record) -> Vec<(Timestamp, String)> {
        let copies = record.ledger.copies.iter().map(|copy| {
            let DocumentCopy { session, shown_status, outcome, final_at, .. } = copy;
            let (number, by) = (copy.number.as_deref().unwrap_or("?"), if copy.planted { "another" } else { "kwit" });
            (copy.taken_at, format!("ksef    takes {number} from {by} into {session}: {shown_status} {outcome:?} at {final_at}"))
        });
        record.call_trace().chain(copies).collect()
    }
}
