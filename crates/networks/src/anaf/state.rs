//! What the connector remembers of an account between steps. Tokens are on the keychain.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use kwit_core::{
    connector::{Account, Halt},
    waits::between,
};
use serde::{Deserialize, Serialize};

use super::search::Seen;
use crate::saved::{decode_or_new, encode};

pub const DAY: Duration = Duration::from_secs(86_400);

/// How long ANAF lists a message and keeps its file.
pub const KEPT: Duration = DAY.saturating_mul(60);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The last upload got no clear answer, so the way is tried before the next one.
    pub wary: bool,
    pub probe_with_body: bool,
    /// Uploads in a row whose outcome was unknown.
    pub unknowns: u32,
    pub rest_until: Option<Timestamp>,
    /// What was in the files of uploads that no attempt claims, by index, and when it was read.
    pub seen: BTreeMap<String, (Timestamp, Seen)>,
}

impl State {
    pub fn of(account: Account<'_>) -> Result<Self, Halt> {
        Ok(decode_or_new(&account.journal.state())?)
    }

    pub async fn save(&self, account: Account<'_>) -> Result<(), Halt> {
        account.journal.save_state(encode(self)).await
    }

    /// Says whether anything went.
    pub fn forget_old(&mut self, now: Timestamp) -> bool {
        let before = self.seen.len();
        self.seen.retain(|_, (at, _)| between(*at, now) < DAY);
        self.seen.len() < before
    }
}
