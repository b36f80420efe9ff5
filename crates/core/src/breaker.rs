//! The circuit breaker: after a run of transient faults, one call probes and the rest wait.

use std::time::Duration;

use jiff::Timestamp;

use crate::waits::after;

const FAULTS_TO_OPEN: u32 = 5;
const REST: Duration = Duration::from_secs(30);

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

/// One circuit's state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Circuit {
    /// Transient faults in a row.
    pub faults: u32,
    /// When the next probe may go. Set for as long as the circuit is open.
    pub probe_at: Option<Timestamp>,
}

impl Circuit {
    pub fn is_open(self) -> bool {
        self.probe_at.is_some()
    }

    /// The instant to wait for, if no call may go now.
    pub fn open_until(self, now: Timestamp) -> Option<Timestamp> {
        self.probe_at.filter(|&at| at > now)
    }

    /// A call is let through. If it is the probe, the next one waits its turn.
    #[must_use]
    pub fn called(self, now: Timestamp) -> Self {
        Self { probe_at: self.probe_at.map(|_| after(now, REST)), ..self }
    }

    #[must_use]
    pub fn faulted(self, now: Timestamp) -> Self {
        let faults = self.faults.saturating_add(1);
        Self { faults, probe_at: (faults >= FAULTS_TO_OPEN).then(|| after(now, REST)) }
    }

    /// The whole address is shut out, so there is no point in counting to five.
    #[must_use]
    pub fn shut_out(self, now: Timestamp) -> Self {
        Self { faults: self.faults.max(FAULTS_TO_OPEN), ..self }.faulted(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fifth_fault_opens_and_one_probe_follows_the_rest() {
        let start = Timestamp::UNIX_EPOCH;
        let four = (0..4).fold(Circuit::default(), |circuit, _| circuit.faulted(start));
        assert_eq!(four.called(start).open_until(start), None);

        let probe_at = after(start, REST);
        let open = four.faulted(start);
        assert_eq!(open.open_until(start), Some(probe_at));
        assert_eq!(open.open_until(probe_at), None);
        assert!(open.called(probe_at).open_until(probe_at).is_some());
    }

    #[test]
    fn a_firewall_opens_it_at_once() {
        assert!(Circuit::default().shut_out(Timestamp::UNIX_EPOCH).is_open());
    }
}
