//! Keeps an account's calls in flight for the length of a turn.
//!
//! Invoices are picked one load after the other, so they start in the order of their deadlines and none
//! is picked twice. Where several may be in flight, shipments are also followed here, beside the sending,
//! so that a slow poll or repeat holds up no invoice.

use std::{collections::BTreeMap, time::Duration};

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use jiff::Timestamp;
use kwit_core::{
    connector::{Halt, STEP_TIME},
    waits::{after, between},
};
use kwit_store::{InvoiceKey, ShipmentKey, ShipmentRecord};
use tokio::sync::Mutex;

use super::{
    send::{Answer, Next, Sent},
    turn::Turn,
    width::Width,
};

/// After this many invoices for each shipment that may be in flight, the account goes to the back of the
/// line, however young its turn is.
const INVOICES_A_TURN: usize = 8;

/// How often to look for new work while the calls in flight give no news.
const LOOK_AGAIN: Duration = Duration::from_millis(250);

/// This many overdue shipments give up their places even if no other has succeeded. If it is the network
/// that hangs and not their buyers, fewer are left unknown than it takes to open the breaker.
const SPARE_PLACES: usize = 3;

/// An overdue call that began later than this does not keep its turn going, or slow buyers could
/// starve the account's other steps.
const LONGEST_OVERTIME: Duration = Duration::from_secs(120);

/// How a turn's sending ended.
#[derive(Default)]
pub(super) struct Round {
    /// Something was prepared, so the network takes the credential.
    pub has_prepared: bool,
    /// Something was sent or put aside, with no halt.
    pub has_progressed: bool,
    /// The turn ran out before the queue did.
    pub has_more: bool,
    pub halt: Option<Halt>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    /// By the first of its invoices.
    Send(InvoiceKey),
    Follow(ShipmentKey),
}

struct Call {
    began_at: Timestamp,
    /// How many were in flight as it began, itself included.
    company: usize,
    invoices: Vec<InvoiceKey>,
}

enum Event {
    Picked(Result<Option<Next>, Halt>),
    Listed(Result<Vec<ShipmentRecord>, Halt>),
    Sent(Subject, Sent),
    /// Whether it was told to wait.
    Followed(Subject, Result<bool, Halt>),
}

/// A look in the store for work, of which one runs at a time.
#[derive(Default)]
struct Look {
    is_wanted: bool,
    is_running: bool,
}

impl Look {
    fn begins(&mut self) -> bool {
        let begins = self.is_wanted && !self.is_running;
        if begins {
            (self.is_wanted, self.is_running) = (false, true);
        }
        begins
    }

    fn end(&mut self, has_found: bool) {
        (self.is_wanted, self.is_running) = (self.is_wanted || has_found, false);
    }
}

struct InFlight<'a> {
    turn: &'a Turn<'a>,
    began_at: Timestamp,
    most: usize,
    width: Width,
    may_send: bool,
    events: FuturesUnordered<BoxFuture<'a, Event>>,
    calls: BTreeMap<Subject, Call>,
    pick: Look,
    list: Look,
    picked: usize,
    /// Shipments that succeeded without becoming overdue.
    quick: usize,
    round: Round,
}

impl Turn<'_> {
    /// Returns once the turn's time is up, or nothing is left to do, and every call has ended.
    pub(super) async fn keep_in_flight(&self, may_send: bool) -> Round {
        let (account, began_at) = (self.lease().account, self.engine.now());
        let mut flight = InFlight {
            turn: self,
            began_at,
            most: self.connector.sends_at_once().max(1),
            width: self.engine.widths.of(account, began_at),
            may_send,
            events: FuturesUnordered::new(),
            calls: BTreeMap::new(),
            pick: Look { is_wanted: true, is_running: false },
            list: Look::default(),
            picked: 0,
            quick: 0,
            round: Round::default(),
        };
        flight.run().await;
        self.engine.widths.keep(account, flight.width, self.engine.now());
        Round { has_more: may_send && flight.pick.is_wanted, ..flight.round }
    }
}

impl<'a> InFlight<'a> {
    async fn run(&mut self) {
        if self.follows() {
            // Only before anything is sent can a shipment in flight be taken for a dead worker's.
            let due = self.list_due(true).await;
            self.began_at = self.now();
            self.note(due);
        }
        loop {
            if self.is_open() {
                self.start_looks();
            }
            let next = match self.follows() {
                true => tokio::time::timeout(LOOK_AGAIN, self.events.next()).await.ok(),
                false => Some(self.events.next().await),
            };
            match next {
                Some(Some(event)) => self.note(event),
                Some(None) => return,
                None => (self.pick.is_wanted, self.list.is_wanted) = (true, true),
            }
        }
    }

    fn follows(&self) -> bool {
        self.most > 1
    }

    fn now(&self) -> Timestamp {
        self.turn.engine.now()
    }

    /// Whether new calls may start. A turn cannot end while it waits for a slow buyer, so the invoices
    /// to the other buyers go meanwhile.
    fn is_open(&self) -> bool {
        if self.turn.stop.is_cancelled() || self.round.halt.as_ref().is_some_and(ends_turn) {
            return false;
        }
        let is_young = between(self.began_at, self.now()) < STEP_TIME;
        // Where all calls are slow, none is a straggler.
        let began_by = after(self.began_at, if self.quick > 0 { LONGEST_OVERTIME } else { STEP_TIME });
        is_young && self.picked < INVOICES_A_TURN * self.most
            || self.overdue().any(|(_, call)| call.began_at < began_by)
    }

    /// The calls that may be waiting for a slow buyer.
    fn overdue(&self) -> impl Iterator<Item = (&Subject, &Call)> {
        let (now, can_be) = (self.now(), self.turn.connector.waits_for_buyers());
        self.calls.iter().filter(move |(_, call)| can_be && between(call.began_at, now) >= STEP_TIME)
    }

    fn sends(&self) -> usize {
        self.calls.keys().filter(|subject| matches!(subject, Subject::Send(_))).count()
    }

    fn room_to_send(&self) -> bool {
        let overdue = self.overdue().filter(|(subject, _)| matches!(subject, Subject::Send(_))).count();
        let places = self.width.sends() + overdue.min(SPARE_PLACES + self.quick);
        let is_free = self.sends() < places.min(self.most) && self.room_for_calls() > 0;
        is_free && self.may_send && self.round.halt.is_none()
    }

    fn room_to_follow(&self) -> usize {
        let follows = self.calls.len() - self.sends();
        self.turn.connector.polls_at_once().saturating_sub(follows).min(self.room_for_calls())
    }

    fn room_for_calls(&self) -> usize {
        let taken = self.calls.len() - self.overdue().count() + usize::from(self.pick.is_running);
        self.width.calls().saturating_sub(taken)
    }

    fn start_looks(&mut self) {
        if self.follows() && self.room_to_follow() > 0 && self.list.begins() {
            self.events.push(self.list_due(false));
        }
        // When few calls are allowed, verdicts come first.
        let is_reserved = self.list.is_running && self.room_for_calls() <= 1;
        if !is_reserved && self.room_to_send() && self.pick.begins() {
            let taken = self.calls.values().flat_map(|call| call.invoices.iter().copied()).collect();
            self.events.push(self.turn.next_to_send(taken).map(Event::Picked).boxed());
        }
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Picked(picked) => {
                self.pick.end(!matches!(picked, Ok(None)));
                match picked {
                    Ok(Some(next)) => self.start_send(next),
                    Ok(None) => {}
                    Err(halt) => self.halt(halt),
                }
            }
            Event::Listed(Ok(due)) => {
                self.list.end(!due.is_empty());
                let room = if self.is_open() { self.room_to_follow() } else { 0 };
                due.into_iter().take(room).for_each(|record| self.start_follow(record));
            }
            Event::Listed(Err(halt)) => self.halt(halt),
            Event::Sent(subject, sent) => {
                if let Some(call) = self.end(subject) {
                    self.note_sent(&call, sent);
                }
            }
            Event::Followed(subject, followed) => match (self.end(subject), followed) {
                (Some(call), Ok(true)) => self.width.narrow(call.company, self.now()),
                (_, Ok(_)) => {}
                (_, Err(halt)) => self.halt(halt),
            },
        }
    }

    fn note_sent(&mut self, call: &Call, Sent { was_prepared, answer }: Sent) {
        let now = self.now();
        self.round.has_prepared |= was_prepared;
        self.round.has_progressed |= answer.is_ok();
        match answer {
            Ok(Answer::PutAside) => {}
            Ok(Answer::Clear) => {
                self.width.widen(self.most, now);
                self.quick += usize::from(between(call.began_at, now) < STEP_TIME);
            }
            Ok(Answer::Failed) => self.width.start_over(),
            Ok(Answer::Throttled) => self.width.narrow(call.company, now),
            Err(halt @ (Halt::WaitUntil(_) | Halt::Throttled(_))) => {
                self.width.narrow(call.company, now);
                // The wait may be for one buyer's host, and have begun after this invoice was prepared.
                // The next turn starts with one invoice, and finds out.
                let is_uncertain = self.turn.connector.waits_for_buyers() && self.picked > 1;
                self.halt(if is_uncertain { Halt::WaitUntil(now) } else { halt });
            }
            Err(halt) => {
                self.width.start_over();
                self.halt(halt);
            }
        }
    }

    /// The calls in flight are left to finish, since each may have reached the network.
    fn halt(&mut self, halt: Halt) {
        if self.round.halt.as_ref().is_none_or(|earlier| !ends_turn(earlier) && ends_turn(&halt)) {
            self.round.halt = Some(halt);
        }
    }

    fn start_send(&mut self, next: Next) {
        self.picked += next.keys.len().max(1);
        let Some(&first) = next.keys.first() else {
            self.round.has_progressed = true;
            return;
        };
        // A halt has come since the picking began. The invoices are still queued.
        if self.round.halt.is_some() {
            return;
        }
        let subject = Subject::Send(first);
        self.begin(subject, next.keys.to_vec());
        self.events.push(self.turn.send_one(next).map(move |sent| Event::Sent(subject, sent)).boxed());
    }

    fn start_follow(&mut self, record: ShipmentRecord) {
        let (turn, subject) = (self.turn, Subject::Follow(record.key));
        self.begin(subject, Vec::new());
        // These shipments are reconciled independently of each other, so each gets a lock of its own.
        let following = async move { turn.follow_one(record, &Mutex::new(())).await };
        self.events.push(following.map(move |followed| Event::Followed(subject, followed)).boxed());
    }

    fn begin(&mut self, subject: Subject, invoices: Vec<InvoiceKey>) {
        self.calls.insert(subject, Call { began_at: self.now(), company: self.calls.len() + 1, invoices });
    }

    /// A call's end may have queued an invoice again, or made a shipment due.
    fn end(&mut self, subject: Subject) -> Option<Call> {
        (self.pick.is_wanted, self.list.is_wanted) = (true, true);
        self.calls.remove(&subject)
    }

    fn list_due(&self, with_those_in_flight: bool) -> BoxFuture<'a, Event> {
        let followed = self.calls.keys().filter_map(|subject| match subject {
            Subject::Follow(key) => Some(*key),
            Subject::Send(_) => None,
        });
        let (followed, room): (Vec<_>, _) = (followed.collect(), self.room_to_follow() as u32);
        let account = self.turn.lease().account;
        let due = self.turn.engine.read(move |_, tx| match with_those_in_flight {
            true => Ok(tx.due_shipments(account, tx.now(), room)?),
            false => Ok(tx.due_reported_shipments(account, &followed, room)?),
        });
        due.map(|due| Event::Listed(due.map_err(Halt::from))).boxed()
    }
}

fn ends_turn(halt: &Halt) -> bool {
    matches!(halt, Halt::Credential { .. } | Halt::Interrupted)
}
