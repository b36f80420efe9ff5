//! `kwit doctor --trial`: a made-up taxpayer's first day in KSeF's test system.
//!
//! It uses the same engine and connector as any filing, on stores in memory. `tap` sits between them and the
//! network, to lose or repeat a call where an assumption is about that. The report holds only fixed sentences, states
//! and codes, so it can be pasted anywhere.

mod steps;
mod tap;
mod taxpayer;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use kwit_core::Environment;
use serde::Serialize;

use self::{steps::Trial, tap::Tap};
use crate::{
    exit::{Exit, usage},
    output::Output,
    settings::Settings,
};

/// What a step found, in words that hold no id, address or text of the network's.
enum Verdict {
    Confirmed(String),
    Refuted(String),
    Untested(String),
}

#[derive(Serialize)]
struct Row {
    check: &'static str,
    status: &'static str,
    assumption: &'static str,
    message: String,
}

struct Report {
    out: Output,
    patience: Duration,
    tap: Arc<Tap>,
    exit: Exit,
    /// The steps that are left need one that has failed.
    is_stopped: bool,
}

impl Report {
    /// Says whether it is confirmed.
    async fn check(
        &mut self,
        check: &'static str,
        assumption: &'static str,
        step: impl Future<Output = Result<Verdict>>,
    ) -> bool {
        let verdict = if self.is_stopped {
            Verdict::Untested("It needs a step above.".to_owned())
        } else {
            self.take(step).await
        };
        let (status, exit, message) = match verdict {
            Verdict::Confirmed(seen) => ("confirmed", Exit::Done, seen),
            Verdict::Refuted(seen) => ("refuted", Exit::Refused, seen),
            Verdict::Untested(why) => ("untested", Exit::UnderWay, why),
        };
        if exit == Exit::Refused || self.exit == Exit::Done {
            self.exit = exit;
        }
        let row = Row { check, status, assumption, message };
        self.out.show(&row, || format!("{status:11}{check:15}{assumption}\n{:26}{}", "", row.message));
        exit == Exit::Done
    }

    async fn take(&self, step: impl Future<Output = Result<Verdict>>) -> Verdict {
        self.tap.notes().trouble = None;
        let why = match tokio::time::timeout(self.patience, step).await {
            Ok(Ok(verdict)) => return verdict,
            Ok(Err(error)) => format!("It stopped with {}.", steps::cause(&error)),
            Err(_) => format!("It had no result within {} s.", self.patience.as_secs()),
        };
        let trouble = self.tap.notes().trouble.take().map(|it| format!(" The last trouble was {it}."));
        Verdict::Untested(why + &trouble.unwrap_or_default())
    }
}

pub async fn run(settings: &Settings, patience: Duration, out: Output) -> Result<Exit> {
    if settings.environment() != Environment::Test {
        return Err(usage("--trial files made-up invoices, so it runs only with `--environment test`"));
    }
    let is_official = !settings.overridden_addresses.contains(&"ksef.url");
    let trial = Trial::new(settings).await?;
    let mut report = Report { out, patience, tap: trial.tap.clone(), exit: Exit::Done, is_stopped: false };
    let place = if is_official { "the Ministry's test system" } else { "the address in `ksef.url`" };
    let reach = trial.reach(format!(
        "Kwit {} reached {place} at {:.0}.",
        env!("CARGO_PKG_VERSION"),
        jiff::Timestamp::now()
    ));

    report.is_stopped = !report.check("network", "KSeF answers.", reach).await;
    report.is_stopped = !report
        .check("login", "KSeF accepts Kwit's XAdES signature, and says what the login may do.", trial.login())
        .await;
    report.is_stopped = !report
        .check("online", "An invoice that is sent online is accepted, and has a receipt.", trial.online())
        .await;
    report.check("batch", "A batch is accepted, with a receipt for each invoice.", trial.batch()).await;
    report
        .check("upload-again", "A batch's part can be uploaded again to its link.", trial.upload_again())
        .await;
    report.check("close-again", "Closing a batch again is refused with 21180.", trial.close_again()).await;
    report
        .check(
            "duplicate",
            "The same file from elsewhere is answered with the first one's number.",
            trial.duplicate(),
        )
        .await;
    report.check("clash", "Another file under a used number is told from a duplicate.", trial.clash()).await;
    report.check("correction", "A correction that Kwit writes is accepted.", trial.correction()).await;
    report
        .check(
            "technical",
            "A technical correction of a hash that KSeF has never seen is accepted.",
            trial.technical(),
        )
        .await;
    report
        .check("lost-reply", "A send whose reply is lost is found in its session's list.", trial.lost_reply())
        .await;
    report
        .check("fence", "A closed session refuses a late send, which then files nothing.", trial.fence())
        .await;
    report
        .check(
            "enrollment",
            "KSeF issues both certificates, and takes the first as a login.",
            trial.enrollment(),
        )
        .await;
    report.check("inbox", "Every filed invoice can be fetched, byte for byte.", trial.inbox()).await;
    report.check("quota", "Kwit's own count of calls keeps it within KSeF's limits.", trial.quota()).await;
    Ok(report.exit)
}
