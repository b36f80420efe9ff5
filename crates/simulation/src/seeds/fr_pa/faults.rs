//! The platform's faults, each aimed where it can do harm.
//!
//! One thing is never scripted: a listed refusal of an upload that was in fact taken in.

use jiff::SignedDuration;
use kwit_sandbox::{Effect::*, Fault, FrPaEffect::*, FrPaRoute as Route};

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
    ("late request", |dice| aimed(dice, Fault::new(LateRequest { by: span(dice, 300) }))),
    ("slow reply", |dice| aimed(dice, Fault::new(SlowReply { by: span(dice, 60) }))),
    ("reply cut short", |dice| aimed(dice, Fault::new(TruncateReply))),
    ("server error", |dice| {
        aimed(
            dice,
            Fault::new(HttpError { status: 502, html: dice.chance(0.5), after_effect: dice.chance(0.5) }),
        )
    }),
    ("firewall page", |dice| aimed(dice, Fault::new(FirewallPage { after_effect: dice.chance(0.5) }))),
    ("429", |dice| aimed(dice, Fault::new(Throttle { retry_after: dice.pick(&[1, 20, 200, 3000]) }))),
    ("outage", |dice| Fault::new(dice.pick(&[Refuse, FirewallBlock]))),
    ("token expired", |dice| aimed(dice, Fault::new(ExpireAccessToken))),
    ("login failed", |_| Fault::new(LoginStatus { code: 401 })),
    ("slow processing", |dice| {
        Fault::new(SlowProcessing { duration: span(dice, dice.pick(&[5, 100, 5000])) })
    }),
    ("already filed", |dice| Fault::new(AlreadyFiled { same_bytes: dice.chance(0.6) })),
    ("upload refused", |dice| {
        Fault::new(Exception { code: dice.pick(&[403, 422]), after_effect: false }).on(Route::FlowUpload)
    }),
    ("flow in error", |dice| {
        Fault::new(FlowError { reason: dice.pick(&["OtherTechnicalError", "InvalidSchema"]).to_owned() })
    }),
    ("stored then dropped", |_| Fault::new(LoseReply).on(Route::FlowUpload)),
    ("search lags", |dice| Fault::new(ListLags { by: span(dice, dice.pick(&[200, 3000])) })),
    ("tracking id ignored", |_| Fault::new(IgnoreTrackingId)),
    ("duplicate told by 213", |_| Fault::new(DuplicateByStatus { reason: None })),
    ("later status", |dice| status(dice, dice.pick(&[202, 205, 207, 212]))),
    ("later refusal or rejection", |dice| status(dice, dice.pick(&[210, 213]))),
    ("equal update times", |_| Fault::new(CoarseStamps { step: SignedDuration::from_mins(5) })),
];

/// A fault that only shows once another has fired comes with that one.
const COMPANIONS: &[(&str, &[&str])] = &[
    ("search lags", &["stored then dropped"]),
    ("tracking id ignored", &["stored then dropped"]),
    ("duplicate told by 213", &["stored then dropped", "search lags", "already filed"]),
];

pub fn draw(dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
    let mut names = Vec::new();
    for _ in 0..dice.roll(1..=9) {
        let (name, _) = KINDS[dice.index(KINDS.len())];
        names.push(name);
        names.extend(COMPANIONS.iter().filter(|(of, _)| *of == name).flat_map(|(_, companions)| *companions));
    }
    let scripted = |name: &'static str| {
        let (_, kind) = KINDS.iter().find(|(each, _)| *each == name).unwrap();
        let fault = kind(dice);
        let fault = match name {
            "search lags" | "tracking id ignored" | "duplicate told by 213" | "equal update times" => fault,
            "outage" => fault.after(span(dice, plot.storm / 2)).lasting(span(dice, 600)),
            _ => fault.skip(dice.pick(&[0, 0, 0, 1, 3])).times(dice.pick(&[1, 1, 2, 3, 8])),
        };
        (name, fault)
    };
    names.into_iter().map(scripted).collect()
}

fn aimed(dice: &Dice, fault: Fault) -> Fault {
    use Route::*;
    match dice.roll(0..=9) {
        0..=4 => fault.on(FlowUpload),
        5 => fault,
        _ => fault.on(dice.pick(&[FlowToken, FlowSearch, FlowMetadata, FlowDownload])),
    }
}

fn status(dice: &Dice, code: u16) -> Fault {
    Fault::new(LifecycleStatus { code, reason: None, after: span(dice, dice.pick(&[2, 60, 2000])) })
}

fn span(dice: &Dice, most_seconds: u32) -> SignedDuration {
    dice.seconds(1..=most_seconds).try_into().unwrap()
}
