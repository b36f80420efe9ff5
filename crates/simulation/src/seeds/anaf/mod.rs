//! RO e-Factura's part in a run.

mod faults;
mod judge;

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp, civil::Date};
use kwit_core::State;
use kwit_engine::NewCredential;
use kwit_networks::AnafSettings;
use kwit_sandbox::{AnafEffect, AnafOutcome, AnafUpload, Effect, Fault};

use super::{
    Network,
    dice::Dice,
    judge::Findings,
    plot::Plot,
    record::{Case, Record},
};
use crate::{Setup, romanian};

pub struct Anaf;

/// The uploads of an invoice's bytes, whoever made them.
fn uploads<'a>(record: &'a Record, case: &Case) -> impl Iterator<Item = &'a AnafUpload> + use<'a> {
    let hash = BASE64_STANDARD.encode(case.sha256.0);
    record.ledger.anaf.iter().filter(move |upload| upload.hash == hash)
}

fn filed<'a>(record: &'a Record, case: &Case) -> impl Iterator<Item = &'a AnafUpload> + use<'a> {
    uploads(record, case).filter(|upload| upload.outcome == AnafOutcome::Filed)
}

fn fired(record: &Record, effect: &Effect) -> bool {
    record.faults.iter().any(|(_, it)| it.fired > 0 && it.fault.effect == *effect)
}

impl Network for Anaf {
    fn seller(&self, index: usize) -> String {
        romanian::cif(index)
    }

    /// All who have one share a login, and so a keychain.
    fn credential(&self, seller: &str) -> NewCredential {
        romanian::credential(seller, "sandbox")
    }

    /// A comment would not do, since it is no part of the content.
    fn document(&self, seller: &str, number: &str, variant: usize, issued: Date) -> Vec<u8> {
        romanian::invoice(seller, number, issued)
            .replace("30 de zile", &format!("3{variant} de zile"))
            .into_bytes()
    }

    fn configure(&self, dice: &Dice, setup: &mut Setup) {
        setup.networks.get_mut::<AnafSettings>().resend_after =
            dice.chance(0.3).then_some(std::time::Duration::from_secs(3600));
    }

    fn faults(&self, dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
        faults::draw(dice, plot)
    }

    fn fault_names(&self) -> Vec<&'static str> {
        faults::KINDS.iter().map(|&(name, _)| name).collect()
    }

    fn explains(&self, record: &Record, case: &Case, attended: bool) -> bool {
        let own = |effect: AnafEffect| fired(record, &effect.into());
        let withheld = !attended && (own(AnafEffect::FileExpired) || own(AnafEffect::NoRights));
        let last =
            uploads(record, case).filter(|upload| !upload.planted).last().map(|upload| &upload.outcome);
        match (case.state(), case.problem_code(), last) {
            (State::Rejected, _, Some(AnafOutcome::Invalid { reason })) => reason == faults::REASON,
            (State::Rejected, _, Some(AnafOutcome::NotTakenIn)) => true,
            (State::Rejected, ..) => own(AnafEffect::SchemaError),
            (_, "number-clash", Some(AnafOutcome::Duplicate { original })) => {
                !uploads(record, case).any(|upload| upload.index == *original)
            }
            (_, "no-permission", _) => !attended && own(AnafEffect::NoRights),
            (_, "duplicate-unverified" | "reasons-unavailable", Some(_)) => withheld,
            // Kwit may give up only on what the lists did not show when it last looked.
            (_, "outcome-unprovable", _) => {
                let looked_at = case.detail.invoice.updated_at - SignedDuration::from_mins(20);
                withheld || !filed(record, case).any(|upload| upload.final_at < looked_at)
            }
            _ => false,
        }
    }

    fn refused_for_good(&self, _: &Record, _: &Case) -> bool {
        false
    }

    fn has_receipt(&self, record: &Record, _: &Case) -> bool {
        !fired(record, &AnafEffect::FileExpired.into())
    }

    fn judge(&self, record: &Record, findings: &mut Findings) {
        judge::judge(record, findings);
    }

    fn trace(&self, record: &Record) -> Vec<(Timestamp, String)> {
        let uploads = record.ledger.anaf.iter().map(|upload| {
            let AnafUpload { number, index, outcome, final_at, .. } = upload;
            let by = if upload.planted { "another" } else { "kwit" };
            (
                upload.taken_at,
                format!("anaf    takes {number} from {by} as {index}: {outcome:?} at {final_at}"),
            )
        });
        record.call_trace().chain(uploads).collect()
    }
}
