//! The faults of the access points and the relay, each aimed where it can do harm.
//!
//! One thing is never scripted: a listed refusal of a message that was in fact taken in.

use jiff::SignedDuration;
use kwit_sandbox::{Effect, Effect::*, Fault, HandOffEffect::*, HandOffRoute::*, Route, SmtpRoute::*};

use crate::seeds::{dice::Dice, plot::Plot};

type Kind = (&'static str, fn(&Dice) -> Fault);

/// Those that every network has are counted under the same names.
pub const KINDS: &[Kind] = &[
    ("connection refused", |dice| aimed(dice, Refuse)),
    ("request lost", |dice| aimed(dice, LoseRequest)),
    ("reply lost", |dice| aimed(dice, LoseReply)),
    ("hang", |dice| aimed(dice, Hang { duration: span(dice, 90), after_effect: dice.chance(0.5) })),
    ("late request", |dice| aimed(dice, LateRequest { by: span(dice, 300) })),
    ("slow reply", |dice| aimed(dice, SlowReply { by: span(dice, 60) })),
    ("reply cut short", |dice| {
        Fault::new(TruncateReply).on(dice.pick(&[PhossSubmit, PhossStatus, PeppyrusSend]))
    }),
    ("server error", |dice| {
        aimed(dice, HttpError { status: 502, html: dice.chance(0.5), after_effect: dice.chance(0.5) })
    }),
    ("429", |dice| Fault::new(Throttle { retry_after: dice.pick(&[1, 20, 200, 3000]) })),
    ("outage", |dice| Fault::new(dice.pick(&[Refuse, FirewallBlock]))),
    ("login failed", |_| Fault::new(Effect::LoginStatus { code: 401 })),
    ("slow processing", |dice| {
        Fault::new(SlowProcessing { duration: span(dice, dice.pick(&[5, 100, 5000])) })
    }),
    ("search lags", |dice| Fault::new(ListLags { by: span(dice, dice.pick(&[200, 3000])) })),
    ("hand-off refused", |dice| dice.pick(&[refusal(404).on(PhossSubmit), Fault::new(Invalid)])),
    ("access point gives up", |dice| Fault::new(GiveUp { delivered: dice.chance(0.5) })),
    ("422 though delivered", |_| Fault::new(ReportingFails)),
    ("relay says no", |dice| {
        refusal(dice.pick(&[451, 451, 550, 552])).on(dice.pick(&[SmtpMail, SmtpRecipient, SmtpData, SmtpDot]))
    }),
    ("line lost after the dot", |_| Fault::new(LoseReply).on(SmtpDot)),
];

pub fn draw(dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
    let one = |_| {
        let (name, kind) = KINDS[dice.index(KINDS.len())];
        let fault = match name {
            "search lags" => kind(dice),
            "outage" => kind(dice).after(span(dice, plot.storm / 2)).lasting(span(dice, 600)),
            _ => kind(dice).skip(dice.pick(&[0, 0, 0, 1, 3])).times(dice.pick(&[1, 1, 2, 3, 8])),
        };
        (name, fault)
    };
    (0..dice.roll(2..=10)).map(one).collect()
}

fn refusal(code: u32) -> Fault {
    Fault::new(Exception { code, after_effect: false })
}

fn aimed(dice: &Dice, effect: Effect) -> Fault {
    let fault = Fault::new(effect);
    match dice.roll(0..=9) {
        0..=5 => fault.on_writes(),
        6 => fault,
        _ => {
            let access_points = [PhossStatus, PeppyrusMessage, PeppyrusList].map(Route::from);
            let relay = [SmtpHello, SmtpData, SmtpQuit].map(Route::from);
            fault.on(dice.pick(&[access_points, relay].concat()))
        }
    }
}

fn span(dice: &Dice, most_seconds: u32) -> SignedDuration {
    dice.seconds(1..=most_seconds).try_into().unwrap()
}
