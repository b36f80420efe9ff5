//! Limits on one subject, such as ten downloads of a message in a day.

use kwit_core::{
    connector::{Cap, Meter},
    quota::Outlook,
    waits::after,
};
use kwit_store::Tx;

use crate::{
    Result,
    quota::{Leave, Limiter, longest},
};

impl Limiter {
    /// Charges a call to both, or to neither.
    pub fn take_capped_in(&self, tx: &mut Tx<'_>, meter: Meter, cap: &Cap) -> Result<Leave> {
        let (now, name) = (tx.now(), self.cap_name(cap));
        let windows = cap.windows.iter().map(|window| window.less(self.engine.config.headroom)).collect();
        let (answered, paused_until) = tx.lock_cap(&name)?;
        let outlook = Outlook { now, windows, answered, paused_until };
        if !outlook.is_open() {
            return Ok(Leave::WaitUntil(outlook.next_call()));
        }
        let mut leave = self.take_in(tx, meter)?;
        if let Leave::Granted { grant, .. } = &mut leave {
            let ends_at = after(now, longest(cap.windows).unwrap_or_default());
            grant.cap_entry = Some(tx.add_capped_call(&name, Some(now), ends_at)?);
        }
        Ok(leave)
    }

    pub fn cap_name(&self, cap: &Cap) -> String {
        format!("{} {} {}", self.channel, cap.group, cap.subject)
    }
}
