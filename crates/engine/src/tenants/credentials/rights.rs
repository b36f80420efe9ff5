//! Whether a login that works can also do its job, and what a person should be warned of.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Channel, Problem,
    connector::{LoginAdvice, LoginDetails},
    waits::between,
};
use kwit_store::Credential;

use crate::Engine;

pub(crate) const EXPIRY_WARNING: Duration = Duration::from_secs(30 * 86_400);

/// What a new login is for.
#[derive(Clone, Copy)]
pub(super) struct Duties<'a> {
    pub syncs: bool,
    /// The credential whose login it is to replace.
    pub present: Option<&'a Credential>,
}

impl Engine {
    fn advice(&self, channel: Channel, kind: &str) -> Option<&'static LoginAdvice> {
        Some(self.connector(channel).ok()?.logins()?.advice(kind))
    }

    pub(crate) fn renewal_advice(&self, credential: &Credential) -> &'static str {
        let advice = self.advice(credential.channel, &credential.kind);
        advice.map_or("Get a new certificate or log in again, and replace the credential.", |it| it.to_renew)
    }

    /// Why the login must not be put in use. One that only fetches invoices need not send, unless the old one could.
    pub(super) fn unfit(
        &self,
        channel: Channel,
        kind: &str,
        new: &LoginDetails,
        duties: Duties<'_>,
    ) -> Option<Problem> {
        let must_send =
            !duties.syncs || duties.present.is_some_and(|it| it.details.rights.send == Some(true));
        lacking(self.advice(channel, kind)?, new, must_send, duties.syncs)
    }

    /// Whether the network should have said what the login may do, and has not.
    pub(super) fn lacks_details(&self, channel: Channel, details: &LoginDetails) -> bool {
        self.logins_of(channel).is_ok() && details.rights.send.is_none()
    }

    /// Whether the new login may be unable to ask about what `present` has sent.
    pub(super) fn is_blind_to(&self, present: &Credential, new: &LoginDetails) -> bool {
        self.logins_of(present.channel).is_ok() && new.is_blind_to(&present.details)
    }

    pub(super) fn out_of_sight(&self, channel: Channel, kind: &str) -> Problem {
        let advice = self.advice(channel, kind).map_or("", |it| it.to_see_all_sessions);
        Problem::new(
            Problem::SESSIONS_OUT_OF_SIGHT,
            "It works, but could not ask about the invoices that the old login has sent and that still lack a verdict or a \
             receipt.",
            format!(
                "Wait: Kwit switches once there are none. Or: {advice} Or switch now with `force`, and settle those by hand."
            ),
        )
    }

    pub(super) fn warnings(&self, it: &Credential, now: Timestamp) -> Vec<Problem> {
        let (advice, to_renew) = (self.advice(it.channel, &it.kind), self.renewal_advice(it));
        let expiring = it.expires_at.filter(|&at| between(now, at) < EXPIRY_WARNING).map(|at| {
            let verb = if at <= now { "ended" } else { "ends" };
            Problem::new(
                Problem::CREDENTIAL_EXPIRING,
                format!("Its login or certificate {verb} at {at:.0}."),
                to_renew,
            )
        });
        let is_undated = it.details.expires_at.is_none() && it.problem.is_none();
        let undated = advice.and_then(|it| it.if_undated).filter(|_| is_undated && expiring.is_none());
        let undated = undated.map(|message| Problem::new("expiry-unknown", message, to_renew));
        let lacking = advice.and_then(|advice| lacking(advice, &it.details, !it.sync, it.sync));
        [lacking, expiring, undated].into_iter().flatten().collect()
    }
}

fn lacking(
    advice: &LoginAdvice,
    details: &LoginDetails,
    must_send: bool,
    must_read: bool,
) -> Option<Problem> {
    let (message, next_step) = if details.lost_send {
        let otherwise =
            "If it is only to fetch invoices from now on, remove it and add it again with `sync`.";
        ("It logs in, but may no longer send invoices.", format!("{} {otherwise}", advice.to_send))
    } else if must_send && details.rights.send == Some(false) {
        (
            "It logs in, but may not send invoices.",
            format!("{} To only fetch invoices with it, turn `sync` on.", advice.to_send),
        )
    } else if must_read && details.rights.read == Some(false) {
        (
            "It logs in, but may not read invoices, which `sync` needs.",
            format!("{} Or turn `sync` off.", advice.to_read),
        )
    } else {
        return None;
    };
    Some(Problem::new(Problem::NO_PERMISSION, message, next_step))
}
