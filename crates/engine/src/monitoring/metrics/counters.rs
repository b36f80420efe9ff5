//! What this node has done since it started.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use kwit_core::{
    Channel,
    connector::{Answer, Meter, Outcome},
};

use super::{MOST_LISTED, writer::MetricsWriter};

const RETRY_AFTER_BOUNDS: &[f64] = &[1.0, 5.0, 30.0, 60.0, 300.0, 900.0, 3600.0];
const VERDICT_BOUNDS: &[f64] = &[0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 900.0, 3600.0, 21_600.0];

/// Anything longer is not a status code, and would make series without end.
const LONGEST_NETWORK_CODE: usize = 8;

/// Stands for the contexts whose calls came after [`MOST_LISTED`] others had got their series.
const OTHER_CONTEXTS: &str = "other";

/// Why Kwit made a call wait.
#[derive(Debug, Clone, Copy)]
pub(crate) enum WaitCause {
    Quota,
    Pause,
    Breaker,
}

#[derive(Default)]
pub(crate) struct Counters(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    /// By context, group and answer.
    calls: BTreeMap<(Channel, String, &'static str, &'static str), u64>,
    /// How many pairs of a named context and a group `calls` has.
    listed: usize,
    refusals: BTreeMap<(Channel, &'static str), u64>,
    /// By class and the network's code.
    outcomes: BTreeMap<(Channel, &'static str, String), u64>,
    retry_afters: BTreeMap<Channel, Histogram>,
    verdicts: BTreeMap<Channel, Histogram>,
    /// Failed, and taken.
    webhook_posts: [u64; 2],
}

struct Histogram {
    /// Each bound with how many were at or below it.
    buckets: Vec<(f64, u64)>,
    count: u64,
    seconds: f64,
}

impl Counters {
    pub fn call_ended(&self, channel: Channel, meter: &Meter, answer: Answer) {
        let mut counts = self.counts();
        let word = match answer {
            Answer::Replied => "replied",
            Answer::Throttled(wait) => {
                counts
                    .retry_afters
                    .entry(channel)
                    .or_insert_with(|| Histogram::new(RETRY_AFTER_BOUNDS))
                    .add(wait);
                "throttled"
            }
            Answer::Fault => "fault",
            Answer::Unreachable => "unreachable",
            Answer::Silence => "silence",
            Answer::ShutOut => "shut_out",
        };
        let has_series =
            counts.calls.contains_key(&(channel, meter.context.clone(), meter.group, "throttled"));
        let is_new = !has_series && !meter.context.is_empty();
        let context = if is_new && counts.listed >= MOST_LISTED { OTHER_CONTEXTS } else { &meter.context };
        counts.listed += usize::from(is_new && counts.listed < MOST_LISTED);
        // A series that first appears at 1 shows no increase, and the first 429 must.
        for (word, calls) in [(word, 1), ("throttled", 0)] {
            *counts.calls.entry((channel, context.to_owned(), meter.group, word)).or_default() += calls;
        }
    }

    pub fn call_delayed(&self, channel: Channel, cause: WaitCause) {
        let word = match cause {
            WaitCause::Quota => "quota",
            WaitCause::Pause => "pause",
            WaitCause::Breaker => "breaker",
        };
        *self.counts().refusals.entry((channel, word)).or_default() += 1;
    }

    /// `age` is the time since the invoice was handed over.
    pub fn outcome_reported(&self, channel: Channel, outcome: &Outcome, age: Duration) {
        let (class, problem) = match outcome {
            Outcome::Pending { .. } | Outcome::Delayed { .. } => ("pending", None),
            // The network took this attempt for a copy, and the first had the same bytes.
            Outcome::Accepted(yes) if yes.session.is_some() => ("duplicate", None),
            Outcome::Accepted(_) => ("accepted", None),
            Outcome::Throttled => ("throttled", None),
            Outcome::Rejected(problem) => ("rejected", Some(problem)),
            Outcome::Refused(problem) | Outcome::NumberClash(problem) => ("refused", Some(problem)),
            Outcome::Failed(problem) => ("failed", Some(problem)),
            Outcome::Doubtful(problem) => ("doubtful", Some(problem)),
            Outcome::NotSent(problem) => ("not_sent", Some(problem)),
            Outcome::Unknown(problem) => ("unknown", Some(problem)),
            Outcome::Unsettleable(problem) => ("unsettleable", Some(problem)),
        };
        let is_status =
            |code: &String| code.len() <= LONGEST_NETWORK_CODE && code.bytes().all(|b| b.is_ascii_digit());
        let code = problem.and_then(|it| it.network_code.clone()).filter(is_status).unwrap_or_default();
        let mut counts = self.counts();
        *counts.outcomes.entry((channel, class, code)).or_default() += 1;
        if matches!(class, "accepted" | "duplicate" | "rejected" | "refused") {
            counts.verdicts.entry(channel).or_insert_with(|| Histogram::new(VERDICT_BOUNDS)).add(age);
        }
    }

    pub fn webhook_posted(&self, taken: bool) {
        self.counts().webhook_posts[usize::from(taken)] += 1;
    }

    pub(super) fn write(&self, out: &mut MetricsWriter, egress: &str) {
        let counts = self.counts();
        out.counter(
            "kwit_network_calls_total",
            "Metered calls to a network, by how they ended; throttled is a 429.",
        );
        for ((channel, context, group, answer), calls) in &counts.calls {
            out.sample(
                &[
                    ("channel", channel),
                    ("context", context),
                    ("egress", &egress),
                    ("group", group),
                    ("answer", answer),
                ],
                calls,
            );
        }
        out.counter(
            "kwit_refused_calls_total",
            "Calls held back by the quota, a Retry-After pause or the breaker.",
        );
        for ((channel, reason), calls) in &counts.refusals {
            out.sample(&[("channel", channel), ("reason", reason)], calls);
        }
        out.counter(
            "kwit_outcomes_total",
            "Reports on invoices' attempts, by class and the network's status code.",
        );
        for ((channel, outcome, code), reports) in &counts.outcomes {
            out.sample(&[("channel", channel), ("outcome", outcome), ("network_code", code)], reports);
        }
        out.histogram("kwit_retry_after_seconds", "The waits that 429s asked for.");
        counts.retry_afters.iter().for_each(|(channel, histogram)| histogram.write(out, channel));
        out.histogram("kwit_verdict_seconds", "The time from handing an invoice over to its verdict.");
        counts.verdicts.iter().for_each(|(channel, histogram)| histogram.write(out, channel));
        out.counter("kwit_webhook_posts_total", "Posts to webhooks' receivers.");
        for (result, posts) in ["failed", "taken"].iter().zip(counts.webhook_posts) {
            out.sample(&[("result", result)], posts);
        }
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Histogram {
    fn new(bounds: &[f64]) -> Self {
        Self { buckets: bounds.iter().map(|&bound| (bound, 0)).collect(), count: 0, seconds: 0.0 }
    }

    fn add(&mut self, span: Duration) {
        let seconds = span.as_secs_f64();
        self.buckets.iter_mut().for_each(|(bound, count)| *count += u64::from(seconds <= *bound));
        self.count += 1;
        self.seconds += seconds;
    }

    fn write(&self, out: &mut MetricsWriter, channel: &Channel) {
        for (bound, count) in &self.buckets {
            out.part("_bucket", &[("channel", channel), ("le", bound)], count);
        }
        out.part("_bucket", &[("channel", channel), ("le", &"+Inf")], self.count);
        out.part("_sum", &[("channel", channel)], self.seconds);
        out.part("_count", &[("channel", channel)], self.count);
    }
}
