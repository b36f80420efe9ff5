//! Limits on one subject, such as ten downloads of a message in a day.

use kwit_core::{
    connector::{Meter, SubjectLimit},
    quota::Outlook,
    waits::after,
};
use kwit_store::Tx;

use crate::{
    Result,
    quota::{GrantDecision, Limiter, longest},
};

impl Limiter {
    /// Charges a call to both, or to neither.
    pub fn take_for_subject_in(
        &self,
        tx: &mut Tx<'_>,
        meter: Meter,
        limit: &SubjectLimit,
    ) -> Result<GrantDecision> {
        let (now, name) = (tx.now(), self.subject_limit_name(limit));
        let windows = limit.windows.iter().map(|window| window.less(self.engine.config.headroom)).collect();
        let (answered, paused_until) = tx.lock_subject_limit(&name)?;
        let outlook = Outlook { now, windows, answered, paused_until };
        if !outlook.is_open() {
            return Ok(GrantDecision::WaitUntil(outlook.next_call()));
        }
        let mut decision = self.take_in(tx, meter)?;
        if let GrantDecision::Granted(grant) = &mut decision {
            let ends_at = after(now, longest(limit.windows).unwrap_or_default());
            grant.subject_entry = Some(tx.add_subject_call(&name, Some(now), ends_at)?);
        }
        Ok(decision)
    }

    pub fn subject_limit_name(&self, limit: &SubjectLimit) -> String {
        format!("{} {} {}", self.channel, limit.group, limit.subject)
    }
}
