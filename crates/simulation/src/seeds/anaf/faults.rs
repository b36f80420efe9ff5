//! The sandbox's faults, each aimed where it can do harm.

use jiff::SignedDuration;
use kwit_sandbox::{AnafEffect, AnafRoute as Route, Effect::*, Fault};

use crate::seeds::{dice::Dice, plot::Plot};

/// Any other reason for a `nok` means that Kwit chose the wrong route or parameters.
pub const REASON: &str = "BR-RO-010";

type Kind = (&'static str, fn(&Dice) -> Fault);

/// These make outcomes unknown, so they are drawn more often than the rest.
const OF_THE_WIRE: usize = 9;

pub const KINDS: &[Kind] = &[
    ("ANAF request lost", |dice| aimed(dice, Fault::new(LoseRequest))),
    ("ANAF reply lost", |dice| aimed(dice, Fault::new(LoseReply))),
    ("ANAF hang", |dice| {
        aimed(dice, Fault::new(Hang { duration: span(dice, 90), after_effect: dice.chance(0.5) }))
    }),
    ("ANAF late request", |dice| aimed(dice, Fault::new(LateRequest { by: span(dice, 300) }))),
    ("ANAF slow reply", |dice| aimed(dice, Fault::new(SlowReply { by: span(dice, 60) }))),
    ("ANAF reply cut short", |dice| aimed(dice, Fault::new(TruncateReply))),
    ("ANAF server error", |dice| {
        aimed(
            dice,
            Fault::new(HttpError { status: 500, html: dice.chance(0.5), after_effect: dice.chance(0.5) }),
        )
    }),
    ("ANAF firewall page", |dice| aimed(dice, Fault::new(FirewallPage { after_effect: dice.chance(0.5) }))),
    ("ANAF technical error", |dice| {
        aimed(dice, Fault::new(Exception { code: 1, after_effect: dice.chance(0.5) }))
    }),
    ("ANAF connection refused", |dice| aimed(dice, Fault::new(Refuse))),
    ("ANAF 429", |dice| aimed(dice, Fault::new(Throttle { retry_after: dice.pick(&[1, 20, 200, 3000]) }))),
    ("ANAF others' traffic", |_| Fault::new(OthersTraffic { calls: 1000 })),
    ("ANAF token expired", |_| Fault::new(ExpireAccessToken)),
    ("ANAF login revoked", |_| Fault::new(RevokeLogin)),
    ("ANAF slow processing", |dice| {
        Fault::new(SlowProcessing { duration: span(dice, dice.pick(&[200, 3000, 20_000])) })
    }),
    ("ANAF already filed", |dice| Fault::new(AlreadyFiled { same_bytes: dice.chance(0.6) })),
    ("ANAF invalid", |_| own(AnafEffect::Invalid { reason: REASON.to_owned() })),
    ("ANAF schema error", |_| own(AnafEffect::SchemaError)),
    ("ANAF not taken in", |_| own(AnafEffect::NotTakenIn)),
    ("ANAF rewritten copy", |_| own(AnafEffect::RewrittenCopy)),
    ("ANAF daily cap", |_| own(AnafEffect::DailyCap)),
    ("ANAF no rights", |dice| aimed(dice, own(AnafEffect::NoRights))),
    ("ANAF file expired", |_| own(AnafEffect::FileExpired)),
    ("ANAF duplicate missed", |_| own(AnafEffect::DuplicateMissed)),
    ("ANAF list lags", |dice| Fault::new(ListLags { by: span(dice, 900) }).lasting(span(dice, 1200))),
    ("ANAF list empty", |dice| Fault::new(ListEmpty).lasting(span(dice, 1200))),
    ("ANAF clock skewed", |dice| {
        Fault::new(ClockSkew { by: span(dice, 900) * dice.pick(&[1, -1]) }).lasting(span(dice, 1200))
    }),
    ("ANAF firewall block", |dice| Fault::new(FirewallBlock).lasting(span(dice, 600))),
    ("ANAF outage", |dice| outage(dice).lasting(span(dice, 600))),
];

/// The first shows only together with the second.
const COMPANIONS: &[(&str, &str)] = &[
    ("ANAF duplicate missed", "ANAF already filed"),
    ("ANAF list lags", "ANAF reply lost"),
    ("ANAF list empty", "ANAF reply lost"),
];

pub fn draw(dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
    let mut kinds = Vec::new();
    for _ in 0..dice.roll(1..=9) {
        let kind = KINDS[dice.index(if dice.chance(0.3) { OF_THE_WIRE } else { KINDS.len() })];
        kinds.push(kind);
        kinds.extend(KINDS.iter().filter(|other| COMPANIONS.contains(&(kind.0, other.0))));
    }
    let timed = |(name, kind): Kind| {
        let mut fault = kind(dice);
        if dice.chance(0.3) {
            let (in_the_thick, _) = &plot.events[dice.index(plot.events.len())];
            fault = fault.after((*in_the_thick + dice.seconds(0..=1)).try_into().unwrap());
        }
        if fault.duration.is_none() {
            fault = fault.skip(dice.pick(&[0, 0, 0, 1, 3])).times(dice.pick(&[1, 1, 2, 3, 8]));
        }
        (name, fault)
    };
    let mut faults: Vec<_> = kinds.into_iter().map(timed).collect();
    faults.extend(
        (plot.storm > 3600).then(|| ("ANAF outage", outage(dice).lasting(SignedDuration::from_hours(6)))),
    );
    faults
}

fn outage(dice: &Dice) -> Fault {
    let fault = Fault::new(dice.pick(&[Refuse, HttpError { status: 503, html: true, after_effect: false }]));
    if dice.chance(0.5) { fault.on_writes() } else { fault }
}

fn aimed(dice: &Dice, fault: Fault) -> Fault {
    use Route::*;
    match dice.roll(0..=9) {
        0..=5 => fault.on(AnafUpload),
        6 => fault,
        _ => fault.on(dice.pick(&[AnafToken, AnafStatus, AnafDownload, AnafList, AnafPagedList])),
    }
}

fn own(effect: AnafEffect) -> Fault {
    Fault::new(effect)
}

fn span(dice: &Dice, most_seconds: u32) -> SignedDuration {
    dice.seconds(1..=most_seconds).try_into().unwrap()
}
