//! The part in a run of the hand-off to an access point, and of e-mail.

mod faults;
mod judge;

use jiff::{Timestamp, civil::Date};
use kwit_engine::NewCredential;
use kwit_sandbox::{Effect, Fault, HandOff, HandOffEffect, HandOffOutcome, Mail, SmtpRoute};

use super::{
    Network,
    dice::Dice,
    judge::Findings,
    plot::Plot,
    record::{Case, Record},
};
use crate::peppol;

/// Sellers take turns at the two channels and the two access points.
pub struct Routes;

const SELLERS: [(&str, &str, &[&str]); 3] = [
    ("DE999999995", "DE-XRECHNUNG", &["phoss", "mail"]),
    ("BE0999999922", "PEPPOL", &["peppyrus"]),
    ("DE777777773", "DE-XRECHNUNG", &["peppyrus", "mail"]),
];

fn hand_offs<'a>(record: &'a Record, case: &Case) -> impl Iterator<Item = &'a HandOff> + use<'a> {
    let hash = case.sha256.to_string();
    record.ledger.hand_offs.iter().filter(move |it| it.hash == hash)
}

fn mails<'a>(record: &'a Record, case: &Case) -> impl Iterator<Item = &'a Mail> + use<'a> {
    let hash = case.sha256.to_string();
    record.ledger.mails.iter().filter(move |mail| mail.attachments.iter().any(|it| it.hash == hash))
}

fn fired(record: &Record, is_it: impl Fn(&Effect) -> bool) -> bool {
    record.faults.iter().any(|(_, it)| it.fired > 0 && is_it(&it.fault.effect))
}

impl Network for Routes {
    fn seller(&self, index: usize) -> String {
        SELLERS[index].0.to_owned()
    }

    fn credential(&self, seller: &str) -> NewCredential {
        let (_, channel, ways) = SELLERS.iter().find(|it| it.0 == seller).unwrap();
        peppol::credential(channel, seller, ways)
    }

    /// The sandbox's stand-in would not hand off.
    fn needs_credentials(&self) -> bool {
        true
    }

    fn document(&self, seller: &str, number: &str, variant: usize, issued: Date) -> Vec<u8> {
        let write = match number.bytes().map(usize::from).sum::<usize>() % 2 {
            _ if seller.starts_with("BE") => peppol::bis,
            0 => peppol::xrechnung,
            _ => peppol::xrechnung_by_peppol,
        };
        format!("{}<!-- {variant} -->", write(seller, number, issued)).into_bytes()
    }

    fn faults(&self, dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
        faults::draw(dice, plot)
    }

    fn fault_names(&self) -> Vec<&'static str> {
        faults::KINDS.iter().map(|&(name, _)| name).collect()
    }

    fn explains(&self, record: &Record, case: &Case, attended: bool) -> bool {
        use HandOffOutcome::*;
        let ended = |outcomes: &[_]| hand_offs(record, case).any(|it| outcomes.contains(&it.outcome));
        let refused = fired(record, |effect| {
            matches!(effect, Effect::Exception { .. } | Effect::FirewallBlock)
                || effect.downcast() == Some(&HandOffEffect::Invalid)
        });
        let dot_was_struck = || {
            let mut dots = record.ledger.calls.iter().filter(|call| call.route == SmtpRoute::SmtpDot);
            dots.any(|call| !call.faults.is_empty()) || !record.log.blows.is_empty()
        };
        match case.problem_code() {
            "absence-unproven" => {
                hand_offs(record, case).count() == 0
                    || !attended && fired(record, |effect| matches!(effect, Effect::ListLags { .. }))
            }
            "delivery-unconfirmed" => ended(&[Undelivered, DeliveredUnconfirmed]),
            "rejected-by-access-point" => ended(&[Invalid, RejectedByReceiver]),
            "mail-unconfirmed" => dot_was_struck(),
            "refused-by-access-point" | "refused-by-relay" | "too-large" => !attended && refused,
            // Deferred for longer than the budget.
            "relay-unreachable"
            | "relay-busy"
            | "network-unreachable"
            | "no-reply"
            | "network-fault"
            | "address-blocked" => !attended && fired(record, |_| true),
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
        judge::judge(record, findings);
    }

    fn trace(&self, record: &Record) -> Vec<(Timestamp, String)> {
        let handed = record.ledger.hand_offs.iter().map(|it| {
            let HandOff { access_point, number, id, outcome, final_at, .. } = it;
            (
                it.taken_at,
                format!("ap      {access_point:?} takes {number:?} as {id}: {outcome:?} at {final_at}"),
            )
        });
        let mailed =
            record.ledger.mails.iter().map(|it| (it.taken_at, format!("relay   takes {:?}", it.message_id)));
        record.call_trace().chain(handed).chain(mailed).collect()
    }
}
