//! A scenario is invoices and faults. Running it gives what became of them.

use std::{collections::BTreeMap, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use kwit_core::{Invoice, InvoiceId, Mode, State};
use kwit_engine::{AttemptOutcome, Format, IntakeOptions, InvoiceDetail, Submission, TenantScope};
use kwit_sandbox::{Call, Effect, Fault, KsefRoute as Route, Ledger, Outcome, ThrottleCause};
use kwit_simulation::{Detour, SELLER, Setup, World, fa3};
use tokio::time::{Instant, sleep};

const PATIENCE: Duration = Duration::from_secs(30 * 3600);

pub fn seconds(seconds: i64) -> SignedDuration {
    SignedDuration::from_secs(seconds)
}

pub fn minutes(minutes: i64) -> SignedDuration {
    SignedDuration::from_mins(minutes)
}

pub fn hours(hours: i64) -> SignedDuration {
    SignedDuration::from_hours(hours)
}

pub fn always(effect: impl Into<Effect>) -> Fault {
    Fault::new(effect)
}

pub fn once(effect: impl Into<Effect>, route: Route) -> Fault {
    Fault::new(effect).on(route).once()
}

pub fn error(status: u16, after_effect: bool) -> Effect {
    Effect::HttpError { status, html: status != 500, after_effect }
}

pub fn exception(code: u32) -> Effect {
    Effect::Exception { code, after_effect: false }
}

/// The ways in which a call can leave its caller guessing.
pub fn unclear_ends(after_effect: bool) -> [Effect; 6] {
    [
        if after_effect { Effect::LoseReply } else { Effect::LoseRequest },
        Effect::Hang { duration: minutes(2), after_effect },
        Effect::FirewallPage { after_effect },
        error(500, after_effect),
        error(502, after_effect),
        error(503, after_effect),
    ]
}

#[must_use]
pub struct Scenario {
    mode: Mode,
    invoices: usize,
    faults: Vec<Fault>,
    detour: Option<Detour>,
    warm_for: Option<SignedDuration>,
    watch_for: SignedDuration,
    with_receipts: bool,
}

/// `invoices` of one seller, numbered from `FV/1`, all handed in at once.
pub fn send(mode: Mode, invoices: usize) -> Scenario {
    Scenario {
        mode,
        invoices,
        faults: Vec::new(),
        detour: None,
        warm_for: None,
        watch_for: seconds(0),
        with_receipts: true,
    }
}

pub fn online() -> Scenario {
    send(Mode::Online, 1)
}

pub fn batch() -> Scenario {
    send(Mode::Batch, 5)
}

impl Scenario {
    pub fn with(mut self, fault: Fault) -> Self {
        self.faults.push(fault);
        self
    }

    pub fn by_way_of(self, detour: Detour) -> Self {
        Self { detour: Some(detour), ..self }
    }

    /// An invoice went online, without trouble, this long before the scenario starts.
    pub fn after_another(self, by: SignedDuration) -> Self {
        Self { warm_for: Some(by), ..self }
    }

    /// Goes on for at least this long, even if the invoices have stopped.
    pub fn watched_for(self, watch_for: SignedDuration) -> Self {
        Self { watch_for, ..self }
    }

    /// An accepted invoice is not expected to get its receipt.
    pub fn without_receipts(self) -> Self {
        Self { with_receipts: false, ..self }
    }

    pub fn run(self) -> Run {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        runtime.unwrap().block_on(self.play())
    }

    async fn play(self) -> Run {
        let world = World::new(Setup { detour: self.detour, ..Setup::default() }).await;
        let _node = world.start();
        if let Some(pause) = self.warm_for {
            let id = world.submit("EARLIER", Mode::Online).await;
            assert_eq!(world.verdict(id, PATIENCE).await.invoice.state, State::Accepted);
            sleep(pause.unsigned_abs()).await;
        }
        let earlier = world.sandbox.totals().unwrap();
        let started = world.now();
        for fault in &self.faults {
            world.sandbox.script(fault.clone()).unwrap();
        }
        let ids = upload(&world, self.mode, "FV", self.invoices).await;
        sleep(self.watch_for.unsigned_abs()).await;
        let invoices = settle(&world, &ids, self.with_receipts).await;

        let mut ledger = world.sandbox.ledger().unwrap();
        ledger.calls.drain(..earlier.calls as usize);
        ledger.copies.drain(..earlier.copies as usize);
        let run = Run { faults: self.faults, started, invoices, ledger };
        for record in world.sandbox.faults().unwrap() {
            run.expect(record.fired > 0, &format!("{:?} to fire", record.fault));
        }
        judge(&run.ledger, run.invoices.iter().map(|detail| &detail.invoice));
        run
    }
}

pub async fn upload(world: &World, mode: Mode, series: &str, count: usize) -> Vec<InvoiceId> {
    let submission = |n| {
        let bytes = fa3(SELLER, &format!("{series}/{n}"), world.today());
        let options = IntakeOptions { mode: Some(mode), ..IntakeOptions::default() };
        Submission { format: Format::of(&bytes), bytes, options, name: None }
    };
    let upload = world.engine.intake(&TenantScope::Operator).begin_upload(false);
    let checked = upload.check((1..=count).map(submission).collect()).await.unwrap();
    let taken = upload.store(checked).await.unwrap();
    upload.finish().await.unwrap();
    taken.into_iter().map(|taken| taken.unwrap().invoice.id).collect()
}

/// The invoices once each has stopped and, if asked for, each accepted one has its receipt.
pub async fn settle(world: &World, ids: &[InvoiceId], with_receipts: bool) -> Vec<InvoiceDetail> {
    let (deadline, mut invoices) = (Instant::now() + PATIENCE, Vec::new());
    for &id in ids {
        let mut detail = world.verdict(id, deadline.saturating_duration_since(Instant::now())).await;
        let mut wait = Duration::from_millis(100);
        while with_receipts && detail.invoice.state == State::Accepted && !detail.invoice.receipt_ready {
            assert!(Instant::now() < deadline, "no receipt for {detail:#?}");
            sleep(wait).await;
            wait *= 2;
            detail = world.invoice(id).await;
        }
        if detail.invoice.receipt_ready {
            let receipt = world.engine.invoices(&TenantScope::Operator).receipt(id).await.unwrap();
            assert!(String::from_utf8_lossy(&receipt.bytes).contains(&hash(&detail.invoice)));
        }
        invoices.push(detail);
    }
    invoices
}

fn hash(invoice: &Invoice) -> String {
    BASE64_STANDARD.encode(invoice.sha256.unwrap().0)
}

/// Holds Kwit's view against the network's own record.
pub fn judge<'a>(ledger: &Ledger, invoices: impl Iterator<Item = &'a Invoice>) {
    let mut latest = BTreeMap::new();
    for copy in ledger.copies.iter().filter(|copy| !copy.planted) {
        if let Some(earlier) = latest.insert(&copy.hash, copy) {
            let dead = earlier.outcome == Outcome::Failed || earlier.shown_status == 500;
            assert!(dead && earlier.final_at <= copy.taken_at, "sent again blindly: {earlier:#?} {copy:#?}");
            assert_ne!(earlier.session, copy.session, "twice into one session");
        }
    }
    let filed = ledger.copies.iter().filter(|copy| copy.outcome == Outcome::Accepted);
    let filed: BTreeMap<_, _> = filed.map(|copy| (&copy.hash, &copy.ksef_number)).collect();
    for invoice in invoices.filter(|invoice| invoice.state == State::Accepted) {
        assert_eq!(filed.get(&hash(invoice)), Some(&&invoice.network_id), "{}", invoice.number);
    }
    for throttle in ledger.calls.iter().filter_map(|call| call.throttle) {
        assert!(
            !matches!(throttle.cause, ThrottleCause::Earned | ThrottleCause::DuringPause),
            "{throttle:?}"
        );
    }
}

/// Each method asserts, and prints the whole story if it fails.
pub struct Run {
    faults: Vec<Fault>,
    started: Timestamp,
    pub invoices: Vec<InvoiceDetail>,
    pub ledger: Ledger,
}

impl Run {
    /// Every invoice is accepted, and none was ever blocked on the way.
    #[track_caller]
    pub fn accepted(&self) -> &Self {
        let smooth = |detail: &InvoiceDetail| {
            detail.invoice.state == State::Accepted
                && detail.history.iter().all(|step| step.state != State::Blocked)
        };
        self.expect(self.invoices.iter().all(smooth), "all to be accepted, and never blocked")
    }

    /// How `FV/1` ends, with the code of its problem. All the others are accepted.
    #[track_caller]
    pub fn first_ends(&self, state: State, code: &str) -> &Self {
        let (first, others) = self.invoices.split_first().unwrap();
        let problem = first.invoice.problem.as_ref().map_or("", |problem| &problem.code);
        self.expect((first.invoice.state, problem) == (state, code), &format!("{state} with `{code}`"))
            .expect(
                others.iter().all(|other| other.invoice.state == State::Accepted),
                "the others to be accepted",
            )
    }

    /// `FV/1` was in this state at some time.
    #[track_caller]
    pub fn through(&self, state: State) -> &Self {
        self.expect(
            self.invoices[0].history.iter().any(|step| step.state == state),
            &format!("to pass {state}"),
        )
    }

    /// How each attempt at `FV/1` ended.
    #[track_caller]
    pub fn attempts(&self, expected: &[AttemptOutcome]) -> &Self {
        let found = self.invoices[0].attempts.iter().map(|attempt| &attempt.outcome);
        self.expect(found.eq(expected), &format!("attempts {expected:?}"))
    }

    /// The status of each copy of `FV/1` that the network took from Kwit.
    #[track_caller]
    pub fn copies(&self, expected: &[u16]) -> &Self {
        let hash = hash(&self.invoices[0].invoice);
        let found = self.ledger.copies.iter().filter(|copy| copy.hash == hash && !copy.planted);
        self.expect(found.map(|copy| &copy.shown_status).eq(expected), &format!("copies {expected:?}"))
    }

    pub fn calls_to(&self, route: Route) -> impl Iterator<Item = &Call> {
        self.ledger.calls.iter().filter(move |call| call.route == route)
    }

    #[track_caller]
    pub fn calls(&self, route: Route, expected: usize) -> &Self {
        self.expect(self.calls_to(route).count() == expected, &format!("{expected} calls to {route:?}"))
    }

    #[track_caller]
    pub fn calls_at_most(&self, route: Route, most: usize) -> &Self {
        self.expect(self.calls_to(route).count() <= most, &format!("at most {most} calls to {route:?}"))
    }

    /// When Kwit learnt the last of the verdicts.
    #[track_caller]
    pub fn took(&self, range: impl std::ops::RangeBounds<SignedDuration> + std::fmt::Debug) -> &Self {
        let ended = |detail: &InvoiceDetail| {
            let last_stay = detail.history.iter().rev().take_while(|step| step.state == detail.invoice.state);
            last_stay.last().unwrap().at.duration_since(self.started)
        };
        let took = self.invoices.iter().map(ended).max().unwrap();
        self.expect(range.contains(&took), &format!("to take {range:?}, not {took:?}"))
    }

    #[track_caller]
    pub fn expect(&self, holds: bool, what: &str) -> &Self {
        assert!(holds, "expected {what}\n{}", self.story());
        self
    }

    fn story(&self) -> String {
        let since = |at: Timestamp| at.duration_since(self.started).as_secs_f32();
        let steps = self.invoices[0].history.iter().map(|step| {
            format!(
                "{} {} {:?}",
                since(step.at),
                step.state,
                step.problem.as_ref().map(|problem| &problem.code)
            )
        });
        let calls = self.ledger.calls.iter().take(60);
        let calls = calls.map(|call| format!("{} {:?} {:?}", since(call.at), call.route, call.status));
        let effects: Vec<_> = self.faults.iter().map(|fault| (&fault.effect, fault.route)).collect();
        let [steps, calls] = [steps.collect::<Vec<_>>(), calls.collect()].map(|lines| lines.join(" | "));
        format!("faults: {effects:?}\nFV/1: {steps}\n{} calls: {calls}", self.ledger.calls.len())
    }
}
