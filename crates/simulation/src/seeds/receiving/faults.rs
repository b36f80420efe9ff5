//! Faults on the calls that list, fetch, confirm and answer.

use jiff::SignedDuration;
use kwit_sandbox::{
    AnafEffect, AnafRoute::*, Effect::*, Fault, FrPaRoute::*, HandOffRoute::*, ImapEffect, ImapRoute::*,
    Route,
};

use crate::{Way, seeds::dice::Dice};

/// Each time that it fires, one invoice is gone for good.
pub const LOSS: &str = "file gone before it was fetched";
pub const RENUMBERING: &str = "mailbox renumbered";
pub const NAMES: [&str; 4] = ["inbox call struck", "inbox list lags", RENUMBERING, LOSS];

pub fn draw(dice: &Dice, way: Way) -> Vec<(&'static str, Fault)> {
    let routes: Vec<Route> = match way {
        Way::Anaf => [AnafPagedList, AnafList, AnafDownload, AnafDownload].map(Route::from).into(),
        Way::FrPa => [FlowUpload, FlowUpload, FlowUpload, FlowSearch, FlowDownload, FlowMetadata]
            .map(Route::from)
            .into(),
        Way::Mailbox => [ImapLogin, ImapExamine, ImapList, ImapFetch, ImapFetch].map(Route::from).into(),
        _ => [PeppyrusSend, PeppyrusSend, PeppyrusInbox, PeppyrusMessage, PeppyrusConfirm]
            .map(Route::from)
            .into(),
    };
    let span = |most| -> SignedDuration { dice.seconds(1..=most).try_into().unwrap() };
    let on_the_wire = |_| {
        let effect = match dice.roll(0..=9) {
            0 => Refuse,
            1 => LoseRequest,
            2 | 3 => LoseReply,
            4 => Hang { duration: span(90), after_effect: dice.chance(0.5) },
            5 => LateRequest { by: span(300) },
            _ if way == Way::Mailbox => SlowReply { by: span(60) },
            6 => TruncateReply,
            7 => HttpError { status: 502, html: dice.chance(0.5), after_effect: dice.chance(0.5) },
            8 => FirewallPage { after_effect: dice.chance(0.5) },
            _ => Throttle { retry_after: dice.pick(&[1, 20, 200]) },
        };
        let fault = Fault::new(effect).on(dice.pick(&routes));
        (NAMES[0], fault.skip(dice.pick(&[0, 0, 1, 3])).times(dice.pick(&[1, 1, 2, 3])))
    };
    let mut faults: Vec<_> = (0..dice.roll(2..=9)).map(on_the_wire).collect();

    let rare = match way {
        Way::Anaf => vec![
            (NAMES[1], Fault::new(ListLags { by: span(900) })),
            (LOSS, Fault::new(AnafEffect::FileExpired).times(1)),
        ],
        Way::FrPa => vec![(NAMES[1], Fault::new(ListLags { by: span(900) }))],
        Way::Mailbox => vec![
            (RENUMBERING, Fault::new(ImapEffect::Renumber).skip(dice.roll(0..=6)).times(1)),
            (LOSS, Fault::new(ImapEffect::Delete).skip(dice.roll(0..=3)).times(1)),
        ],
        _ => Vec::new(),
    };
    faults.extend(rare.into_iter().filter(|_| dice.chance(0.35)));
    faults
}
