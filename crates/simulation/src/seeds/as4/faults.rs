//! Peppol's faults, each aimed where it can do harm.
//!
//! One is never scripted: a receiver that misses a copy, which nothing but the setting can help.

use jiff::SignedDuration;
use kwit_sandbox::{Effect::*, Fault, PeppolEffect, PeppolRoute as Route};

use crate::seeds::{dice::Dice, plot::Plot};

type Kind = (&'static str, fn(&Dice) -> Fault);

/// Those that every network has are counted under the same names.
pub const KINDS: &[Kind] = &[
    ("connection refused", |dice| aimed(dice, Fault::new(Refuse))),
    ("request lost", |dice| aimed(dice, Fault::new(LoseRequest))),
    ("reply lost", |dice| aimed(dice, Fault::new(LoseReply))),
    ("hang", |dice| {
        aimed(dice, Fault::new(Hang { duration: span(dice, 90), after_effect: dice.chance(0.5) }))
    }),
    ("late request", |dice| aimed(dice, Fault::new(LateRequest { by: span(dice, 240) }))),
    ("reply cut short", |dice| aimed(dice, Fault::new(TruncateReply))),
    ("server error", |dice| {
        aimed(dice, Fault::new(HttpError { status: 502, html: true, after_effect: dice.chance(0.5) }))
    }),
    ("429", |dice| aimed(dice, Fault::new(Throttle { retry_after: dice.pick(&[1, 20, 200, 3000]) }))),
    ("outage", |_| Fault::new(Refuse)),
    ("stored then dropped", |_| Fault::new(LoseReply).on(Route::As4Message)),
    ("DNS failure", |_| peppol(PeppolEffect::DnsFailure)),
    ("buyer not registered", |_| peppol(PeppolEffect::NotRegistered)),
    ("SMP not to be trusted", |dice| {
        peppol(dice.pick(&[PeppolEffect::SmpTampered, PeppolEffect::SmpUntrusted]))
    }),
    ("revocation list unusable", |dice| {
        peppol(dice.pick(&[PeppolEffect::ListStale, PeppolEffect::ListForged]))
    }),
    ("not serviced", |_| {
        peppol(PeppolEffect::Error { code: 4, detail: "PEPPOL:NOT_SERVICED".to_owned(), status: None })
    }),
    ("repeat gets 4001", |_| peppol(PeppolEffect::DuplicateError)),
    ("bad receipt", |dice| peppol(dice.pick(&[PeppolEffect::WrongDigest, PeppolEffect::WrongSigner]))),
];

pub fn draw(dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
    let mut faults = Vec::new();
    for _ in 0..dice.roll(1..=7) {
        let (name, kind) = KINDS[dice.index(KINDS.len())];
        faults.push(match name {
            "outage" => (name, kind(dice).after(span(dice, plot.storm / 2)).lasting(span(dice, 900))),
            _ => (name, kind(dice).skip(dice.pick(&[0, 0, 0, 1])).times(dice.pick(&[1, 1, 2, 3, 8]))),
        });
        if name == "repeat gets 4001" {
            faults.push(("stored then dropped", Fault::new(LoseReply).on(Route::As4Message).once()));
        }
    }
    faults
}

fn peppol(effect: PeppolEffect) -> Fault {
    Fault::new(effect)
}

fn aimed(dice: &Dice, fault: Fault) -> Fault {
    use Route::*;
    match dice.roll(0..=9) {
        0..=5 => fault.on(As4Message),
        6 => fault,
        _ => fault.on(dice.pick(&[Sml, SmpService, As4Probe])),
    }
}

fn span(dice: &Dice, most_seconds: u32) -> SignedDuration {
    dice.seconds(1..=most_seconds).try_into().unwrap()
}
