//! One folder's rounds, and the reports on how they went.

use std::{
    io::ErrorKind,
    time::{Duration, Instant},
};

use kwit_core::{Id, Problem};
use kwit_engine::{Engine, Error, FolderReport, TenantScope};
use tokio::time::sleep;

use super::{
    arrivals::Arrivals,
    claims::{self, Claim, Steadiness},
    layout::Folder,
    results,
    sweep::sweep,
    take::take,
    trouble::{FirstTrouble, Result, Trouble},
};
use crate::settings::Watch;

const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_BETWEEN_SWEEPS: Duration = Duration::from_secs(4);

/// It remembers only how long files have been as they are. All else is in the folder or the store.
pub struct Watcher {
    engine: Engine,
    watch: Watch,
    arrivals: Arrivals,
    steadiness: Steadiness,
    /// `None` asks for a sweep in the next round.
    swept_at: Option<Instant>,
    /// Since when some claims from earlier rounds have been waiting to settle.
    unsettled_since: Option<Instant>,
    results_after: i64,
    reported: Option<(FolderReport, Instant)>,
    logged: Option<Problem>,
}

impl Watcher {
    pub fn new(engine: Engine, watch: Watch) -> Self {
        Self {
            engine,
            arrivals: Arrivals::new(watch.settle),
            steadiness: Steadiness::new(watch.settle),
            watch,
            swept_at: None,
            unsettled_since: None,
            results_after: 0,
            reported: None,
            logged: None,
        }
    }

    /// It polls, since shares do not tell of the changes that other machines make.
    pub async fn run(mut self) {
        tracing::info!(path = self.watch.shown_path(), "watching a folder");
        loop {
            let pause = match self.round().await {
                Ok(()) if self.results_after > 0 => SHORTEST_PAUSE,
                Ok(()) => (self.watch.settle / 2).min(LONGEST_PAUSE),
                Err(()) => {
                    // The next round does all its steps, so the problem ends only when each gets through.
                    self.swept_at = None;
                    self.between_sweeps()
                }
            };
            sleep(pause.max(SHORTEST_PAUSE)).await;
        }
    }

    /// A failure has been logged and reported.
    async fn round(&mut self) -> Result<(), ()> {
        let folder = match Folder::open(&self.engine, &self.watch).await {
            Ok(Some(folder)) => folder,
            Ok(None) => return Ok(()),
            Err(trouble) => return self.report(None, Err(trouble)).await,
        };
        let found = Some((folder.ledger.folder(), folder.root.device()));
        if self.reported.as_ref().is_none_or(|(report, _)| report.found != found) {
            self.report(found.clone(), Ok(())).await?;
        }
        let (engine, last_report) = (self.engine.clone(), self.reported.clone());
        let keep_reporting = async {
            loop {
                sleep(FolderReport::EVERY).await;
                if let Some((report, _)) = &last_report {
                    let _ = engine.report_on_folder(report.clone()).await;
                }
            }
        };
        let outcome = tokio::select! {
            outcome = self.work(&folder) => outcome,
            never = keep_reporting => never,
        };
        self.report(found, outcome).await
    }

    async fn work(&mut self, folder: &Folder) -> Result<()> {
        let mut trouble = FirstTrouble::default();
        self.arrivals.scan(&folder.root)?;
        let is_sweeping = self.swept_at.is_none_or(|at| at.elapsed() >= self.between_sweeps());
        if is_sweeping {
            self.steadiness.forget_the_rest();
            trouble.note(sweep(&self.engine, folder, &mut self.arrivals, &mut self.steadiness).await);
            self.swept_at = Some(Instant::now());
        }
        let claims = self.claims(folder, is_sweeping, &mut trouble).await;
        if let Some(claims) = trouble.note(claims).filter(|claims| !claims.is_empty()) {
            trouble.note(take(&self.engine, folder, &self.watch.options, claims).await);
        }
        trouble.note(results::write(folder, &mut self.results_after).await);
        trouble.finish()
    }

    async fn claims(
        &mut self,
        folder: &Folder,
        is_sweeping: bool,
        trouble: &mut FirstTrouble,
    ) -> Result<Vec<Claim>> {
        let (ready, mut claims) = (self.arrivals.ready(), Vec::new());
        if is_sweeping || self.unsettled_since.is_some() || !ready.is_empty() {
            let is_more_coming;
            (claims, is_more_coming) = claims::left_over(&self.engine, folder, &mut self.steadiness).await?;
            self.unsettled_since = is_more_coming.then(|| self.unsettled_since.unwrap_or_else(Instant::now));
        }
        // What came first goes first, since it may be an original, or an earlier file of the same name.
        if self.unsettled_since.is_some_and(|since| since.elapsed() < self.watch.settle * 3) {
            return Ok(Vec::new());
        }
        if ready.is_empty() && claims.is_empty() {
            return Ok(claims);
        }
        // It also shows that the store answers, before any file is moved.
        self.check_client().await?;
        for (name, stamp) in ready {
            match claims::claim(&self.engine, folder, &name, stamp) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy) =>
                {
                    self.arrivals.note_unmovable(&name, &error);
                }
                claimed => claims.extend(trouble.note(claimed).flatten()),
            }
        }
        Ok(claims)
    }

    /// These causes pass, so the files stay where they are and are not refused.
    async fn check_client(&self) -> Result<()> {
        let (code, state, next_step) =
            match self.engine.clients(&TenantScope::Operator).get(self.watch.client()).await {
                Ok(client) if client.disabled && self.watch.options.client.is_some() => (
                    "client-disabled",
                    "is disabled",
                    "Enable the client. Kwit then takes the files by itself.",
                ),
                Err(Error::NotFound(_)) => {
                    ("unknown-client", "no longer exists", "Mend or remove the folder's `[[watch]]`.")
                }
                found => return Ok(found.map(drop)?),
            };
        let message = format!("Files are waiting in {}, since its client {state}.", self.watch.shown_path());
        Err(Trouble::known(code, message, next_step))
    }

    async fn report(&mut self, found: Option<(Id, String)>, outcome: Result<()>) -> Result<(), ()> {
        let path = self.watch.shown_path();
        let cause = if let Err(Trouble::Engine(error)) = &outcome { Some(error.to_string()) } else { None };
        let is_store_down = matches!(outcome, Err(Trouble::Engine(Error::Store(_))));
        let problem = outcome.err().map(|trouble| trouble.problem(&path));
        match &problem {
            _ if problem == self.logged => {}
            Some(it) => tracing::warn!(code = it.code, cause, "{} {}", it.message, it.next_step),
            None => tracing::info!(path, "a watched folder works again"),
        }
        self.logged.clone_from(&problem);
        // That is no fault of the folder's. If it lasts, the folder counts as unattended.
        if is_store_down {
            return Err(());
        }

        let has_worked = problem.is_none();
        let report = FolderReport {
            path,
            client: self.watch.client(),
            found,
            problem,
            ignored: self.arrivals.ignored(),
        };
        if self
            .reported
            .as_ref()
            .is_none_or(|(last, at)| *last != report || at.elapsed() >= FolderReport::EVERY)
        {
            // The workers log a store that is down.
            self.engine.report_on_folder(report.clone()).await.map_err(drop)?;
            self.reported = Some((report, Instant::now()));
        }
        if has_worked { Ok(()) } else { Err(()) }
    }

    fn between_sweeps(&self) -> Duration {
        (self.watch.settle * 2).min(LONGEST_BETWEEN_SWEEPS)
    }
}
