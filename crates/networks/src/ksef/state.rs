//! What the connector remembers of an account between steps.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use kwit_core::{Sha256, waits::between};
use serde::{Deserialize, Serialize};

use super::{
    auth::{PendingLogin, Tokens},
    crypto::SessionKey,
    limits::SessionLimits,
    logins::Order,
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    credential_stamp: String,
    pub tokens: Option<Tokens>,
    pub login: Option<PendingLogin>,
    /// How far KSeF's clock was ahead of ours at the last login.
    pub skew: SignedDuration,
    /// The Ministry's public keys, which all accounts share, are to be fetched again before their next use.
    pub doubts_keys: bool,
    pub caps: SessionLimits,
    /// After a failure to read the limits, when to try again.
    pub limits_retry_at: Option<Timestamp>,
    /// The one online session that takes new invoices.
    pub open: Option<OpenSession>,
    /// Until then a new session is used only once KSeF admits to having it.
    pub check_sessions_until: Option<Timestamp>,
    /// Sessions that take no more invoices, and whose receipt is not archived yet.
    pub retired: Vec<RetiredSession>,
    /// The session whose list is being read for receipt links, and the next page's token.
    pub receipt_cursor: Option<(String, String)>,
    /// How many exports in a row were given up.
    pub stuck_exports: u32,
    /// Its certificate was refused under the usual kind of identifier, so the other is tried.
    pub presents_otherwise: bool,
    /// The hash of the request that a person signed. The credential's own login then does not count.
    pub signed_request: Option<Sha256>,
    /// Whose the `orders` are, and whether the present login has been found to be theirs.
    pub holder: Option<Sha256>,
    pub knows_holder: bool,
    /// The certificates that have been asked for.
    pub orders: Vec<Order>,
}

#[derive(Serialize, Deserialize)]
pub struct OpenSession {
    pub reference: String,
    pub key: SessionKey,
    pub use_until: Timestamp,
    pub used_at: Timestamp,
    pub invoices: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RetiredSession {
    pub reference: String,
    pub closed: bool,
    pub since: Timestamp,
    pub due_at: Timestamp,
}

impl State {
    /// Forgets what belonged to an earlier credential.
    pub fn adopt(&mut self, credential_stamp: &str, now: Timestamp) {
        if self.credential_stamp != credential_stamp {
            credential_stamp.clone_into(&mut self.credential_stamp);
            (self.tokens, self.login, self.presents_otherwise) = (None, None, false);
            self.retire_open(now);
        }
    }

    pub fn ksef_time(&self, now: Timestamp) -> Timestamp {
        now.checked_add(self.skew).unwrap_or(now)
    }

    /// How long is left until `end`, a time by KSeF's clock.
    pub fn time_left(&self, now: Timestamp, end: Timestamp) -> Duration {
        between(self.ksef_time(now), end)
    }

    pub fn expire_access_token(&mut self) {
        if let Some(tokens) = &mut self.tokens {
            (tokens.renew_at, tokens.expires_at) = (Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH);
        }
    }

    pub fn usable_session(&self, now: Timestamp) -> Option<&OpenSession> {
        self.open.as_ref().filter(|open| now < open.use_until && open.invoices < self.caps.online)
    }

    pub fn retire_open(&mut self, now: Timestamp) {
        if let Some(open) = self.open.take() {
            self.await_receipt(&open.reference, false, now);
        }
    }

    /// Makes sure that no more invoices go into `session`.
    pub fn retire(&mut self, session: &str, now: Timestamp) {
        if self.open.as_ref().is_some_and(|open| open.reference == session) {
            self.retire_open(now);
        }
    }

    /// Leaves it to the upkeep to archive the session's receipt.
    pub fn await_receipt(&mut self, session: &str, closed: bool, now: Timestamp) {
        if !self.retired.iter().any(|retired| retired.reference == session) {
            self.retired.push(RetiredSession {
                reference: session.to_owned(),
                closed,
                since: now,
                due_at: now,
            });
        }
    }
}
