//! The circuit breaker: after a run of transient faults, one call probes and the rest wait.
//!
//! A call passes two circuits: its seller's own, and that of its host, which all sellers share. Faults alone
//! cannot tell an outage from a few sellers who fail, so an open host circuit still lets each seller that has
//! not failed make one call. A reply closes it, and shows that those who go on failing do so alone.

use std::time::Duration;

use jiff::Timestamp;

use crate::waits::{after, before, between};

pub const FAULTS_TO_OPEN: u32 = 5;
/// The same for a host, when the sellers who fail are known to fail alone.
const OLD_FAULTS_TO_OPEN: u32 = 100;
const REST: Duration = Duration::from_secs(30);
/// Those who wait look again this long after a probe has gone, by when it has mostly been answered.
const PROBE_TAKES: Duration = Duration::from_secs(3);
/// The most by which a seller yields a probe to those whose last call was longer ago.
const YIELD: Duration = Duration::from_secs(4);
/// A seller's faults are forgotten after this long without a call. It is longer than any default retry wait.
const MEMORY: Duration = Duration::from_secs(2 * 3600);

words! {
    /// What a call does to the network. Each kind has its own circuit, since one can fail while
    /// the others work.
    pub enum Access {
        Read = "read",
        /// Changes something, but files no invoice: logging in, opening or fencing a session.
        Write = "write",
        /// The irreversible call. Apart from other writes, so that sessions that still open
        /// cannot hide an outage of sending.
        Dispatch = "dispatch",
    }
}

words! {
    /// Whom a circuit covers.
    pub enum BreakerScope {
        /// All who call one host: a whole network, a platform or a relay.
        Host = "host",
        Seller = "seller",
    }
}

words! {
    /// Whose a seller's faults seem to be.
    pub enum Blame {
        /// No call to the host has worked since they began.
        Host = "host",
        /// Another seller's call worked between its last two faults.
        Seller = "seller",
        /// That has happened, but not between its last two.
        Unclear = "unclear",
    }
}

/// The circuit that all sellers share.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HostCircuit {
    /// Transient faults in a row.
    pub faults: u32,
    /// Those of them whose seller is not known to fail alone.
    pub new_faults: u32,
    /// When the next probe may go. Set for as long as the circuit is open.
    pub probe_at: Option<Timestamp>,
    /// A probe is under way.
    pub is_probing: bool,
    /// When a reply last ended a run of faults.
    pub worked_at: Option<Timestamp>,
    /// When one last closed the circuit.
    pub closed_at: Option<Timestamp>,
}

/// A seller's faults in a row. It has none while its calls work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SellerCircuit {
    pub faults: u32,
    pub blame: Blame,
    /// Its last fault or probe.
    pub tried_at: Timestamp,
}

impl SellerCircuit {
    /// When the next probe may go, if the circuit is open.
    pub fn probe_at(self) -> Option<Timestamp> {
        (self.blame != Blame::Host && self.faults >= FAULTS_TO_OPEN).then(|| after(self.tried_at, REST))
    }

    pub fn is_forgotten(self, now: Timestamp) -> bool {
        between(self.tried_at, now) > MEMORY
    }
}

/// The two circuits that one seller's call passes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Circuits {
    pub host: HostCircuit,
    pub seller: Option<SellerCircuit>,
}

/// What the breaker says about one call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passage {
    Free,
    /// It tests an open circuit, so the next call must wait.
    Probe,
    Held(BreakerScope, Timestamp),
}

impl Circuits {
    /// `may_try` says whether a seller that has not failed gets its one call.
    pub fn passage(self, now: Timestamp, may_try: bool) -> Passage {
        let own = self.seller.and_then(SellerCircuit::probe_at);
        let shared = self.host.probe_at.and_then(|at| match self.seller {
            None => (!may_try).then_some(at),
            // Otherwise the same sellers would win every probe, and one who fails alone could keep it open.
            Some(seller) => {
                let rests = between(seller.tried_at, at).as_secs() / REST.as_secs();
                Some(after(at, YIELD / u32::try_from(rests).unwrap_or(u32::MAX).max(1)))
            }
        });
        let answered_at =
            self.host.probe_at.filter(|_| self.host.is_probing).map(|at| before(at, REST - PROBE_TAKES));
        let shared = shared.map(|at| answered_at.filter(|&soon| soon > now).unwrap_or(at));
        match (shared, own) {
            (None, None) => Passage::Free,
            (Some(at), _) if at > now => Passage::Held(BreakerScope::Host, at.max(own.unwrap_or(at))),
            (_, Some(at)) if at > now => Passage::Held(BreakerScope::Seller, at),
            _ => Passage::Probe,
        }
    }

    #[must_use]
    pub fn probed(self, now: Timestamp) -> Self {
        let probe_at = self.host.probe_at.map(|_| after(now, REST));
        let host = HostCircuit { probe_at, is_probing: probe_at.is_some(), ..self.host };
        // While only the host's circuit is open, the seller's time of its last fault must stay.
        let seller = self.seller.map(|it| match it.probe_at() {
            Some(_) => SellerCircuit { tried_at: now, blame: self.blame(), ..it },
            None => it,
        });
        Self { host, seller }
    }

    #[must_use]
    pub fn replied(self, now: Timestamp) -> Self {
        let HostCircuit { faults, probe_at, worked_at, closed_at, .. } = self.host;
        let worked_at = if faults > 0 { Some(now) } else { worked_at };
        let closed_at = probe_at.map(|_| now).or(closed_at);
        Self { host: HostCircuit { worked_at, closed_at, ..HostCircuit::default() }, seller: None }
    }

    #[must_use]
    pub fn faulted(self, now: Timestamp) -> Self {
        let blame = match self.seller {
            // The blame was laid as its probe went.
            Some(seller) if seller.probe_at().is_some() && self.blame() != Blame::Seller => seller.blame,
            _ => self.blame(),
        };
        let faults = self.seller.map_or(0, |it| it.faults).saturating_add(1);
        let mut host = HostCircuit { is_probing: false, ..self.host };
        host.faults = host.faults.saturating_add(1);
        host.new_faults = host.new_faults.saturating_add((blame == Blame::Host).into());
        if host.new_faults >= FAULTS_TO_OPEN || host.faults >= OLD_FAULTS_TO_OPEN {
            host.probe_at.get_or_insert(after(now, REST));
        }
        Self { host, seller: Some(SellerCircuit { faults, blame, tried_at: now }) }
    }

    /// A firewall has refused the call. That is mostly for the whole address, so there is no counting to five.
    #[must_use]
    pub fn shut_out(self, now: Timestamp) -> Self {
        let host = HostCircuit { new_faults: FAULTS_TO_OPEN, ..self.host };
        if self.blame() == Blame::Host { Self { host, ..self } } else { self }.faulted(now)
    }

    /// Whether the failure of an attempt that was made at `made_at` may be an outage's, and so costs no try.
    pub fn excuses(self, made_at: Timestamp) -> bool {
        self.host.probe_at.is_some()
            || self.host.closed_at >= Some(made_at)
            || self.seller.is_some_and(|it| it.blame != Blame::Seller)
    }

    fn blame(self) -> Blame {
        match self.seller {
            Some(seller) if self.host.worked_at > Some(seller.tried_at) => Blame::Seller,
            Some(seller) if seller.blame != Blame::Host => Blame::Unclear,
            _ => Blame::Host,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + second).unwrap()
    }

    fn failing(times: u32, from: Circuits, second: i64) -> Circuits {
        (0..times).fold(from, |circuits, _| circuits.faulted(at(second)))
    }

    /// Another seller's call works.
    fn beside_a_reply(circuits: Circuits, second: i64) -> Circuits {
        Circuits { host: circuits.replied(at(second)).host, ..circuits }
    }

    #[test]
    fn the_fifth_fault_opens_and_one_probe_follows_the_rest() {
        assert_eq!(failing(4, Circuits::default(), 0).passage(at(0), true), Passage::Free);
        assert!(failing(1, Circuits::default(), 0).excuses(at(0)));
        let open = failing(5, Circuits::default(), 0);
        assert_eq!(open.passage(at(0), true), Passage::Held(BreakerScope::Host, at(34)));
        assert_eq!(open.passage(at(34), true), Passage::Probe);
        assert!(matches!(open.probed(at(34)).passage(at(34), true), Passage::Held(BreakerScope::Host, _)));
    }

    #[test]
    fn a_seller_that_has_not_failed_gets_a_call() {
        let untried = Circuits { seller: None, ..failing(5, Circuits::default(), 0) };
        assert_eq!(untried.passage(at(1), true), Passage::Free);
        assert_eq!(untried.passage(at(1), false), Passage::Held(BreakerScope::Host, at(30)));
    }

    #[test]
    fn a_firewall_opens_it_at_once_unless_others_get_through() {
        let shut_out = Circuits::default().shut_out(at(0));
        assert_eq!(shut_out.passage(at(1), true), Passage::Held(BreakerScope::Host, at(34)));
        assert_eq!(beside_a_reply(shut_out, 2).shut_out(at(3)).host.probe_at, None);
    }

    #[test]
    fn the_seller_whose_last_call_is_oldest_wins_the_probe() {
        let open = failing(5, Circuits::default(), 0);
        let prober = open.probed(at(34)).faulted(at(34));
        let other = Circuits { seller: open.seller, ..prober };
        assert_eq!(other.passage(at(66), true), Passage::Probe);
        assert_eq!(prober.passage(at(66), true), Passage::Held(BreakerScope::Host, at(68)));
    }

    #[test]
    fn a_seller_that_fails_alone_opens_only_its_own_circuit_and_spends_its_tries() {
        let alone = beside_a_reply(failing(5, Circuits::default(), 0), 1).faulted(at(2));
        assert_eq!(alone.passage(at(3), true), Passage::Held(BreakerScope::Seller, at(32)));
        assert!(!alone.excuses(at(2)) && alone.excuses(at(0)));
        let again = beside_a_reply(alone, 9).probed(at(32)).faulted(at(33));
        assert!(again.host.probe_at.is_none() && !again.excuses(at(32)));
    }

    #[test]
    fn one_reply_in_an_outage_does_not_make_the_rest_of_it_the_sellers_fault() {
        let alone = beside_a_reply(failing(5, Circuits::default(), 0), 1).faulted(at(2));
        let later = alone.probed(at(32)).faulted(at(33));
        assert!(later.host.probe_at.is_none() && later.excuses(at(32)));
        assert!(failing(98, later, 40).host.probe_at.is_some());
    }
}
