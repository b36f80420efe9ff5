//! The circuit breaker's part in granting a call, and in recording how the call ended.

use jiff::Timestamp;
use kwit_core::{
    breaker::{Access, BreakerScope, Circuits, Passage, SellerCircuit},
    connector::{Answer, Meter},
};
use kwit_store::{CircuitName, Tx};

use super::Limiter;
use crate::Result;

/// Once this many of a client's sellers have failed in one outage, its others wait for the probe.
const TRIALS_FOR_A_CLIENT: u32 = 64;

impl Limiter {
    /// Whether any circuit that the account's calls pass is open.
    pub fn is_outage(&self, tx: &mut Tx<'_>) -> Result<bool> {
        let is_open =
            |it: &Circuits| it.host.probe_at.or(it.seller.and_then(SellerCircuit::probe_at)).is_some();
        Ok(self.all_circuits(tx)?.iter().any(|(_, circuits)| is_open(circuits)))
    }

    /// Whether an outage may be why an attempt failed that was made at `made_at`.
    pub fn outage_excuses(&self, tx: &mut Tx<'_>, made_at: Timestamp) -> Result<bool> {
        Ok(self.all_circuits(tx)?.iter().any(|(_, circuits)| circuits.excuses(made_at)))
    }

    /// The circuit that holds back the account's calls of these kinds the longest, and until when.
    pub fn held_back(&self, tx: &mut Tx<'_>, kinds: &[Access]) -> Result<Option<(BreakerScope, Timestamp)>> {
        let mut holds = Vec::new();
        for (name, circuits) in self.all_circuits(tx)? {
            if kinds.contains(&name.access)
                && let Passage::Held(scope, until) = self.passage(tx, &name, circuits)?
            {
                holds.push((scope, until));
            }
        }
        Ok(holds.into_iter().max_by_key(|&(_, until)| until))
    }

    /// What the breaker would say about a call.
    pub(super) fn look_at_breaker(&self, tx: &mut Tx<'_>, meter: &Meter) -> Result<Passage> {
        let Some(name) = self.circuit_name(meter) else { return Ok(Passage::Free) };
        let circuits = tx.circuits(&name, self.account)?;
        self.passage(tx, &name, circuits)
    }

    /// Asks the breaker about a call. If the call is let through as the probe, the next one must wait.
    pub(super) fn pass_breaker(&self, tx: &mut Tx<'_>, meter: &Meter) -> Result<Passage> {
        let (now, passage) = (tx.now(), self.look_at_breaker(tx, meter)?);
        let Some(name) = self.circuit_name(meter).filter(|_| passage == Passage::Probe) else {
            return Ok(passage);
        };
        // Another node may have taken the probe meanwhile.
        let take = |it: Circuits| if it.passage(now, false) == Passage::Probe { it.probed(now) } else { it };
        Ok(tx.change_circuits(&name, self.account, take)?.0.passage(now, false))
    }

    pub(super) fn update_breaker(&self, tx: &mut Tx<'_>, meter: &Meter, answer: Answer) -> Result<()> {
        let Some(name) = self.circuit_name(meter) else { return Ok(()) };
        let (now, CircuitName { channel, host, access, .. }) = (tx.now(), &name);
        match answer {
            Answer::Replied => {
                let circuits = tx.circuits(&name, self.account)?;
                if circuits.replied(now) != circuits {
                    let (was, _) = tx.change_circuits(&name, self.account, |it| it.replied(now))?;
                    if was.host.probe_at.is_some() {
                        tracing::info!(%channel, host, %access, "breaker closed");
                    }
                }
            }
            Answer::Throttled(_) => {}
            Answer::Fault | Answer::Unreachable | Answer::Silence | Answer::ShutOut => {
                let (note, cause): (fn(_, _) -> _, _) = match answer {
                    Answer::ShutOut => (Circuits::shut_out, "a firewall refuses it"),
                    _ => (Circuits::faulted, "several in a row have failed"),
                };
                let (was, is) = tx.change_circuits(&name, self.account, |it| note(it, now))?;
                let own = |it: Circuits| it.seller.and_then(SellerCircuit::probe_at);
                if was.host.probe_at.is_none() && is.host.probe_at.is_some() {
                    tracing::warn!(%channel, host, %access, cause, "breaker opened");
                    self.alert_on_open_breaker(tx, host, cause)?;
                } else if own(was).is_none() && own(is).is_some() {
                    tracing::warn!(%channel, host, %access, "a seller's own breaker opened");
                    self.alert_on_failing_seller(tx)?;
                }
            }
        }
        Ok(())
    }

    pub fn circuit_name(&self, meter: &Meter) -> Option<CircuitName> {
        let (access, egress) = (meter.access?, self.engine.config.egress.clone());
        Some(CircuitName { channel: self.channel, egress, host: meter.host.clone(), access })
    }

    fn all_circuits(&self, tx: &mut Tx<'_>) -> Result<Vec<(CircuitName, Circuits)>> {
        Ok(tx.circuits_of(self.channel, &self.engine.config.egress, self.account)?)
    }

    fn passage(&self, tx: &mut Tx<'_>, name: &CircuitName, circuits: Circuits) -> Result<Passage> {
        let may_try =
            match self.account.filter(|_| circuits.host.probe_at.is_some() && circuits.seller.is_none()) {
                Some(account) => {
                    let since = circuits.host.worked_at.unwrap_or(Timestamp::UNIX_EPOCH);
                    !tx.has_failing_sellers(name, account, since, TRIALS_FOR_A_CLIENT)?
                }
                None => true,
            };
        Ok(circuits.passage(tx.now(), may_try))
    }
}
