//! All that is known of a run: Kwit's side, the network's side, and what was done to both.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{Invoice, InvoiceId, Sha256, State, connector::Meter};
use kwit_engine::InvoiceDetail;
use kwit_sandbox::{FaultRecord, Ledger};

use super::{Network, nodes::Blow};

/// What is noted as the run goes.
#[derive(Default, Clone)]
pub struct Log {
    /// Each invoice that Kwit acknowledged, with the hash of the bytes handed in.
    pub acknowledged: Vec<(InvoiceId, Sha256)>,
    pub blows: Vec<Blow>,
    pub grants: Vec<(Meter, Timestamp)>,
    pub pauses: Vec<Pause>,
    /// When a cancel was refused since an attempt might have filed the invoice.
    pub refused_cancels: Vec<Timestamp>,
    /// Those that a person has tried to resolve as dealt with elsewhere, and not to reopen.
    pub resolved: Vec<InvoiceId>,
}

/// A `Retry-After` that the limiter was told of.
#[derive(Clone)]
pub struct Pause {
    pub meter: Meter,
    pub stored_at: Timestamp,
    pub until: Timestamp,
}

/// One acknowledged invoice, as Kwit shows it.
pub struct Case {
    pub sha256: Sha256,
    pub detail: InvoiceDetail,
    pub receipt: Option<Bytes>,
    pub on_care_list: bool,
    /// The data of its events, with their times.
    pub events: Vec<(Timestamp, Invoice)>,
}

pub struct Record {
    /// Of the wire, each way.
    pub latency: Duration,
    pub log: Log,
    pub cases: Vec<Case>,
    pub setup: crate::Setup,
    /// Kwit's own counts by state.
    pub tallies: BTreeMap<State, u64>,
    pub ledger: Ledger,
    pub faults: Vec<(&'static str, FaultRecord)>,
}

impl Case {
    pub fn state(&self) -> State {
        self.detail.invoice.state
    }

    pub fn problem_code(&self) -> &str {
        self.detail.invoice.problem.as_ref().map_or("", |problem| &problem.code)
    }

    /// Whether Kwit shows it as never filed, with no warning that it may be.
    pub fn is_withdrawn(&self) -> bool {
        let is_warned = self.detail.invoice.warnings.iter().any(|warning| warning.rule == "may-be-filed");
        self.state() == State::Cancelled || self.state() == State::Resolved && !is_warned
    }

    pub fn name(&self) -> String {
        let invoice = &self.detail.invoice;
        format!("{} of {}", invoice.number, invoice.client)
    }
}

impl Record {
    /// Whether some node was down or frozen at any time from `from` to `to`.
    pub fn was_struck(&self, from: Timestamp, to: Timestamp) -> bool {
        self.log.blows.iter().any(|blow| blow.at <= to && from <= blow.at + blow.lasts)
    }

    /// Whether a request that arrived `at` may have waited in a frozen node.
    pub fn follows_a_thaw(&self, at: Timestamp) -> bool {
        let mut thaws = self.log.blows.iter().filter(|blow| !blow.crash).map(|blow| blow.at + blow.lasts);
        thaws.any(|thaw| thaw <= at && at <= thaw + self.latency)
    }

    /// A line for each call, on any network.
    pub fn call_trace(&self) -> impl Iterator<Item = (Timestamp, String)> {
        self.ledger.calls.iter().map(|call| {
            let context = call.context.as_deref().unwrap_or("-");
            let mut line = format!(
                "call    {context} {:?} {}",
                call.route,
                call.status.map_or("-".into(), |it| it.to_string())
            );
            line.extend(
                call.true_status.filter(|&it| Some(it) != call.status).map(|it| format!(" (really {it})")),
            );
            line.extend(call.throttle.map(|it| format!(" {:?} for {} s", it.cause, it.retry_after)));
            line.extend(call.late.then_some(" late"));
            line.extend(call.faults.iter().map(|id| format!(" #{}", id.0)));
            (call.at, line)
        })
    }

    pub fn trace(&self, network: &dyn Network) -> Vec<String> {
        let mut events = Vec::new();
        for (name, FaultRecord { id, fault, scripted_at, fired, .. }) in &self.faults {
            let starts = *scripted_at + fault.after.unwrap_or_default();
            let (route, effect, lasts) = (fault.route, &fault.effect, fault.duration);
            let line =
                format!("fault   #{} {name}: {effect:?} on {route:?} for {lasts:?}, fired {fired}", id.0);
            events.push((starts, line));
        }
        for &Blow { node, point, crash, at, lasts } in &self.log.blows {
            let (blow, end) = if crash { ("crashes", "starts again") } else { ("freezes", "thaws") };
            events.push((at, format!("node {node}  {blow} at {point:?}")));
            events.push((at + lasts, format!("node {node}  {end}")));
        }
        events.extend(network.trace(self));
        for case in &self.cases {
            for entry in &case.detail.history {
                let problem = entry.problem.as_ref().map_or("", |problem| &problem.code);
                events.push((
                    entry.at,
                    format!("kwit    {}: {}, {} {problem}", case.name(), entry.action, entry.state),
                ));
            }
        }
        events.sort_by_key(|&(at, _)| at);
        events.iter().map(|(at, line)| format!("{} {}", at.strftime("%a %T%.3f"), line.trim_end())).collect()
    }
}
