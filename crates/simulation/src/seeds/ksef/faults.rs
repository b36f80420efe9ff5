//! The sandbox's faults, each aimed where it can do harm.
//!
//! One thing is never scripted: a listed refusal, such as "session closed", of an invoice that was
//! in fact taken in. No client could tell that lie from the truth.

use jiff::SignedDuration;
use kwit_sandbox::{Effect::*, Fault, Group, KsefEffect::*, KsefRoute as Route, OriginalSession};

use crate::seeds::{dice::Dice, plot::Plot};

/// An invoice status that KSeF's contract does not list.
pub const UNLISTED_STATUS: u16 = 499;

type Kind = (&'static str, fn(&Dice) -> Fault);

/// These make outcomes unknown, so they are drawn more often than the rest.
const OF_THE_WIRE: usize = 12;

pub const KINDS: &[Kind] = &[
    ("connection refused", |dice| aimed(dice, Fault::new(Refuse))),
    ("request lost", |dice| aimed(dice, Fault::new(LoseRequest))),
    ("reply lost", |dice| aimed(dice, Fault::new(LoseReply))),
    ("hang", |dice| {
        aimed(dice, Fault::new(Hang { duration: span(dice, 90), after_effect: dice.chance(0.5) }))
    }),
    ("late request", |dice| {
        aimed(dice, Fault::new(LateRequest { by: span(dice, dice.pick(&[33, 45, 300])) }))
    }),
    ("invoice later than the timeout", |dice| {
        let by = SignedDuration::from_secs(35) + span(dice, 120);
        Fault::new(LateRequest { by }).on(Route::SendInvoice)
    }),
    ("slow reply", |dice| aimed(dice, Fault::new(SlowReply { by: span(dice, 60) }))),
    ("reply cut short", |dice| aimed(dice, Fault::new(TruncateReply))),
    ("server error", |dice| {
        let status = dice.pick(&[500, 502, 503]);
        aimed(dice, Fault::new(HttpError { status, html: dice.chance(0.5), after_effect: dice.chance(0.5) }))
    }),
    ("firewall page", |dice| aimed(dice, Fault::new(FirewallPage { after_effect: dice.chance(0.5) }))),
    ("unlisted refusal", |dice| {
        aimed(dice, Fault::new(Exception { code: 21999, after_effect: dice.chance(0.5) }))
    }),
    ("429", |dice| aimed(dice, Fault::new(Throttle { retry_after: dice.pick(&[1, 20, 200, 3000]) }))),
    ("firewall block", |_| Fault::new(FirewallBlock)),
    ("outage", |dice| {
        Fault::new(dice.pick(&[Refuse, HttpError { status: 503, html: true, after_effect: false }]))
    }),
    ("outage of writes", |_| {
        Fault::new(HttpError { status: 500, html: false, after_effect: false }).on_writes()
    }),
    ("no such session", |dice| {
        use Route::*;
        refusal(21173, dice.pick(&[SendInvoice, SessionStatus, SessionInvoices, CloseOnline, CloseBatch]))
    }),
    ("original not downloadable", |dice| refusal(dice.pick(&[21165, 21164]), Route::DownloadInvoice)),
    ("part missing", |_| refusal(21205, Route::CloseBatch)),
    ("refresh refused", |_| refusal(21301, Route::Refresh)),
    ("limits lowered", |dice| {
        let group = dice.pick(&[None, Some(Group::InvoiceSend), Some(Group::InvoiceStatus)]);
        let per_hour = Some(dice.roll(10..=60));
        Fault::new(LowerLimits {
            group,
            per_second: Some(dice.roll(1..=2)),
            per_minute: Some(dice.roll(1..=5)),
            per_hour,
        })
    }),
    ("others' traffic", |dice| aimed(dice, Fault::new(OthersTraffic { calls: dice.pick(&[10, 30, 200]) }))),
    ("token expired", |dice| aimed(dice, Fault::new(ExpireAccessToken))),
    ("login revoked", |dice| aimed(dice, Fault::new(RevokeLogin))),
    ("login failed", |dice| Fault::new(LoginStatus { code: dice.pick(&[415, 425, 450, 480, 500, 550]) })),
    ("slow login", |dice| Fault::new(SlowLogin { duration: span(dice, 200) })),
    ("key withdrawn", |_| Fault::new(WithdrawKey)),
    ("clock skewed", |dice| Fault::new(ClockSkew { by: span(dice, 1800) * dice.pick(&[1, -1]) })),
    ("link expired", |dice| Fault::new(ExpireLink).on(dice.pick(&[Route::UpoLink, Route::UploadPart]))),
    ("list lags", |dice| Fault::new(ListLags { by: span(dice, 300) })),
    ("list empty", |_| Fault::new(ListEmpty)),
    ("session key rejected", |_| Fault::new(SessionKeyRejected)),
    ("session suspended", |_| Fault::new(SuspendSession)),
    ("session closed early", |_| Fault::new(CloseSessionEarly)),
    ("session expired", |_| Fault::new(ExpireSession)),
    ("batch fails", |dice| {
        Fault::new(BatchFails { code: dice.pick(&[405, 420, 430, 435, 440, 500]), listed: dice.chance(0.5) })
    }),
    ("slow processing", |dice| {
        Fault::new(SlowProcessing { duration: span(dice, dice.pick(&[5, 100, 100, 600, 20_000])) })
    }),
    ("invoice fails", |dice| Fault::new(InvoiceStatus { code: dice.pick(&[405, 435, 500, 550, 550]) })),
    ("invoice keeps failing", |_| Fault::new(InvoiceStatus { code: 550 })),
    ("invoice refused", |dice| {
        Fault::new(InvoiceStatus { code: dice.pick(&[410, 410, 415, 430, 450, 450, UNLISTED_STATUS]) })
    }),
    ("hidden acceptance", |_| Fault::new(HiddenAcceptance)),
    ("already filed", |dice| Fault::new(AlreadyFiled { same_bytes: dice.chance(0.6) })),
    ("original misnamed", |dice| {
        use OriginalSession::*;
        Fault::new(WrongOriginalSession { names: dice.pick(&[Missing, Own, Unknown]) })
    }),
    ("row without number", |_| Fault::new(OmitInvoiceNumber)),
];

/// A fault that only shows once another has fired comes with that one.
const COMPANIONS: &[(&str, &[&str])] = &[
    ("original not downloadable", &["already filed", "original misnamed"]),
    ("original misnamed", &["already filed", "hidden acceptance"]),
    ("row without number", &["invoice fails"]),
    ("list lags", &["reply lost"]),
    ("list empty", &["reply lost"]),
    ("refresh refused", &["token expired"]),
];

pub fn draw(dice: &Dice, plot: &Plot) -> Vec<(&'static str, Fault)> {
    let mut names = Vec::new();
    for _ in 0..dice.roll(0..=9) {
        let (name, _) = KINDS[dice.index(if dice.chance(0.3) { OF_THE_WIRE } else { KINDS.len() })];
        names.push(name);
        names.extend(COMPANIONS.iter().filter(|(of, _)| *of == name).flat_map(|(_, companions)| *companions));
    }
    let is_long = plot.storm > 3600;
    names.extend(is_long.then(|| dice.pick(&["outage", "outage of writes"])));
    let scripted = |name: &'static str| {
        let (_, kind) = KINDS.iter().find(|(each, _)| *each == name).unwrap();
        let mut fault = kind(dice);
        // Limits that are lowered before the first call are simply read.
        if name == "limits lowered" || dice.chance(0.25) {
            let (in_the_thick, _) = &plot.events[dice.index(plot.events.len())];
            fault = fault.after((*in_the_thick + dice.seconds(0..=1)).try_into().unwrap());
        } else if dice.chance(0.4) {
            fault = fault.after(span(dice, plot.storm / 2));
        }
        fault = match name {
            "outage" | "outage of writes" if is_long => fault.lasting(SignedDuration::from_hours(6)),
            "outage" | "outage of writes" | "firewall block" => fault.lasting(span(dice, 600)),
            "invoice keeps failing" => fault.lasting(SignedDuration::from_secs(plot.storm.into())),
            "limits lowered" | "clock skewed" | "list lags" | "list empty" => fault.lasting(span(dice, 1200)),
            _ if dice.chance(0.2) => fault.lasting(span(dice, 400)),
            _ => fault.skip(dice.pick(&[0, 0, 0, 1, 3])).times(dice.pick(&[1, 1, 2, 3, 8])),
        };
        if dice.chance(0.2) {
            fault = fault.for_context(&plot.filers[dice.index(plot.filers.len())].seller);
        }
        (name, fault)
    };
    names.into_iter().map(scripted).collect()
}

fn aimed(dice: &Dice, fault: Fault) -> Fault {
    use Route::*;
    match dice.roll(0..=9) {
        0..=3 => fault.on(SendInvoice),
        4..=5 => fault.on(CloseBatch),
        6 => fault,
        7 => fault.on(dice.pick(&[
            PublicKeys,
            Challenge,
            TokenLogin,
            LoginStatus,
            Redeem,
            Refresh,
            RateLimits,
        ])),
        8 => fault.on(dice.pick(&[OpenOnline, CloseOnline, OpenBatch, UploadPart, UpoLink])),
        _ => fault.on(dice.pick(&[SessionStatus, SessionInvoices, FailedInvoices, InvoiceStatus])),
    }
}

fn refusal(code: u32, route: Route) -> Fault {
    Fault::new(Exception { code, after_effect: false }).on(route)
}

fn span(dice: &Dice, most_seconds: u32) -> SignedDuration {
    dice.seconds(1..=most_seconds).try_into().unwrap()
}
