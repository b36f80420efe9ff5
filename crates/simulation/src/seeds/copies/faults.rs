//! The faults of a run of copies: at the relay, at the buyer's access point, and in KSeF's verdicts.

use jiff::SignedDuration;
use kwit_sandbox::{Effect::*, Fault, KsefEffect, Network, SmtpRoute::*};

use crate::seeds::dice::Dice;

type Kind = (&'static str, fn(&Dice) -> Fault);

pub const KINDS: &[Kind] = &[
    ("relay down", |dice| Fault::new(Refuse).at(Network::SMTP).lasting(span(dice, 600))),
    ("line lost before the dot", |dice| {
        few(dice, Fault::new(LoseReply).on(dice.pick(&[SmtpHello, SmtpMail, SmtpRecipient, SmtpData])))
    }),
    ("dot or its reply lost", |dice| few(dice, Fault::new(dice.pick(&[LoseRequest, LoseReply])).on(SmtpDot))),
    ("slow reply to the dot", |dice| few(dice, Fault::new(SlowReply { by: span(dice, 700) }).on(SmtpDot))),
    ("relay says no", |dice| {
        let refusal = Exception { code: dice.pick(&[451, 550]), after_effect: false };
        few(dice, Fault::new(refusal).on(dice.pick(&[SmtpMail, SmtpRecipient, SmtpDot])))
    }),
    ("access point's receipt lost", |dice| few(dice, Fault::new(LoseReply).at(Network::PEPPOL).on_writes())),
    ("invoice rejected", |dice| few(dice, Fault::new(KsefEffect::InvoiceStatus { code: 450 }))),
    ("KSeF slow", |dice| {
        few(dice, Fault::new(SlowProcessing { duration: span(dice, 400) }).at(Network::KSEF))
    }),
    ("KSeF down", |dice| Fault::new(Refuse).at(Network::KSEF).lasting(span(dice, 600))),
];

pub fn draw(dice: &Dice) -> Vec<(&'static str, Fault)> {
    let one = |_| {
        let (name, kind) = KINDS[dice.index(KINDS.len())];
        (name, kind(dice))
    };
    (0..dice.roll(2..=6)).map(one).collect()
}

fn few(dice: &Dice, fault: Fault) -> Fault {
    fault.skip(dice.pick(&[0, 0, 1, 2])).times(dice.pick(&[1, 1, 2]))
}

fn span(dice: &Dice, most_seconds: u32) -> SignedDuration {
    dice.seconds(1..=most_seconds).try_into().unwrap()
}
