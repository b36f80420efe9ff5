//! The pause that a scripted 429 starts, which every simulated network keeps in the same way.

use jiff::SignedDuration;

use super::{ActiveFaults, Effect};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::{Throttle, ThrottleCause};

/// Calls under one `name` share a pause.
pub(crate) struct Pause<'a> {
    pub tx: &'a Tx<'a>,
    pub now: Moment,
    pub name: String,
}

impl Pause<'_> {
    pub fn running(&self) -> Result<Option<Throttle>> {
        let until = self.tx.setting::<Moment>(&self.name)?.filter(|until| self.now < *until);
        Ok(until.map(|until| self.throttle(until, ThrottleCause::DuringPause)))
    }

    /// Starts a pause if a `throttle` fault fires. It fires only when the reply arrives, because a
    /// caller cannot be expected to obey a `Retry-After` that it never saw.
    pub fn start(&self, faults: &mut ActiveFaults, reply_arrives: bool) -> Result<Option<Throttle>> {
        let scripted = faults.fire(|effect| match effect {
            Effect::Throttle { retry_after } if reply_arrives => Some(*retry_after),
            _ => None,
        });
        let Some(seconds) = scripted else { return Ok(None) };
        let until = self.now + SignedDuration::from_secs(seconds.into());
        self.tx.set(&self.name, &until)?;
        Ok(Some(self.throttle(until, ThrottleCause::Scripted)))
    }

    /// `running`, then `start`. A network with limits of its own checks those between the two instead.
    pub fn running_or_start(
        &self,
        faults: &mut ActiveFaults,
        reply_arrives: bool,
    ) -> Result<Option<Throttle>> {
        self.running()?.map_or_else(|| self.start(faults, reply_arrives), |throttle| Ok(Some(throttle)))
    }

    fn throttle(&self, until: Moment, cause: ThrottleCause) -> Throttle {
        Throttle { retry_after: self.now.seconds_until(until), cause }
    }
}
