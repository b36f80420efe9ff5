//! The circuit breaker's part in granting a call, and in recording how the call ended.

use jiff::Timestamp;
use kwit_core::{
    breaker::{Access, Circuit},
    connector::Answer,
};
use kwit_store::{CircuitName, Tx};

use super::Limiter;
use crate::Result;

/// What the breaker says about one call.
pub(super) enum Breaker {
    Closed,
    /// It is open, and lets this one call through to test the network.
    Probing,
    OpenUntil(Timestamp),
}

impl Limiter {
    pub fn circuit_name(&self, access: Access) -> CircuitName {
        CircuitName { channel: self.channel, egress: self.engine.config.egress.clone(), access }
    }

    /// Whether any circuit of the network's breaker is open.
    pub fn is_outage(&self, tx: &mut Tx<'_>) -> Result<bool> {
        Access::ALL
            .iter()
            .try_fold(false, |open, &access| Ok(open || tx.circuit(&self.circuit_name(access))?.is_open()))
    }

    /// Asks the breaker about a call. If the call is let through as the probe, the next one must wait.
    pub(super) fn pass_breaker(&self, tx: &mut Tx<'_>, access: Option<Access>) -> Result<Breaker> {
        let Some(name) = access.map(|access| self.circuit_name(access)) else { return Ok(Breaker::Closed) };
        if !tx.circuit(&name)?.is_open() {
            return Ok(Breaker::Closed);
        }
        let now = tx.now();
        let pass = |circuit: Circuit| circuit.open_until(now).map_or(circuit.called(now), |_| circuit);
        let circuit = tx.change_circuit(&name, pass)?;
        Ok(match circuit.open_until(now) {
            Some(until) => Breaker::OpenUntil(until),
            None if circuit.is_open() => Breaker::Probing,
            None => Breaker::Closed,
        })
    }

    pub(super) fn update_breaker(
        &self,
        tx: &mut Tx<'_>,
        access: Option<Access>,
        answer: Answer,
    ) -> Result<()> {
        let Some(name) = access.map(|access| self.circuit_name(access)) else { return Ok(()) };
        let now = tx.now();
        match answer {
            Answer::Replied if tx.circuit(&name)? != Circuit::default() => {
                if tx.change_circuit(&name, |_| Circuit::default())?.is_open() {
                    tracing::info!(channel = %self.channel, access = %name.access, "breaker closed");
                }
            }
            Answer::Replied | Answer::Throttled(_) => {}
            Answer::Fault | Answer::Unreachable | Answer::Silence => {
                let was = tx.change_circuit(&name, |circuit| circuit.faulted(now))?;
                if !was.is_open() && was.faulted(now).is_open() {
                    tracing::warn!(channel = %self.channel, access = %name.access, "breaker opened");
                    self.alert_on_open_breaker(tx, "several in a row have failed")?;
                }
            }
            Answer::ShutOut => {
                tracing::warn!(channel = %self.channel, "a firewall refuses this address; breaker opened");
                let known = self.is_outage(tx)?;
                for &access in Access::ALL {
                    tx.change_circuit(&self.circuit_name(access), |circuit| circuit.shut_out(now))?;
                }
                if !known {
                    self.alert_on_open_breaker(tx, "a firewall refuses it")?;
                }
            }
        }
        Ok(())
    }
}
