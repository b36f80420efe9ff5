//! Fetching a taxpayer's invoices.
//!
//! Each step covers one `range` of storage dates. An `export` does that in the end, and its
//! `package` is read from a temporary file. For a person who is waiting, a `query` and a few
//! downloads come first. `listing` reads KSeF's metadata for both.

mod export;
mod listing;
mod package;
mod query;
mod range;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::connector::{Account, Arrival, Download, Extent, Fetch, FetchRequest, Halt, Inbox, InboxRole};

pub use self::package::MemoryBudget;
use self::{export::Export, range::Range};
use super::{Ksef, api::Client, auth, limits, problems};
use crate::saved::decode;

/// KSeF 2.0 opened on 1 February 2026, Warsaw time.
const OPENING: Timestamp = Timestamp::constant(1_769_900_400, 0);

#[async_trait]
impl Inbox for Ksef {
    fn roles(&self) -> &'static [InboxRole] {
        InboxRole::ALL
    }

    fn beginning(&self, _: Timestamp) -> Timestamp {
        OPENING
    }

    async fn fetch(&self, account: Account<'_>, request: &FetchRequest) -> Result<Fetch, Halt> {
        let mut client = self.client(account)?;
        let fetched = self.step(&mut client, request).await.map_err(problems::of_reading);
        client.finish(fetched).await
    }
}

impl Ksef {
    async fn step(&self, client: &mut Client<'_>, request: &FetchRequest) -> Result<Fetch, Halt> {
        if client.context != *client.account.seller {
            return Err(problems::credential_refused(problems::foreign_inbox(), false));
        }
        limits::refresh(client).await?;
        match request.progress.as_ref().map(decode::<Export>) {
            Some(Ok(export)) => return export.follow(self, client).await,
            // An export changes nothing, so it is safe to report the fault and ask for a new one.
            Some(Err(unreadable)) => return Ok(Fetch::Lapsed(unreadable.problem())),
            None => {}
        }
        // A login comes first, since it tells KSeF's time.
        auth::access_token(client).await?;
        let range = Range::starting(request.role, request.from, client.state.ksef_time(client.now()));
        if request.urgent {
            match query::fetch(client, self.environment, &range).await {
                Ok(Some(fetched)) => return Ok(fetched),
                Err(halt @ (Halt::Credential { .. } | Halt::Interrupted)) => return Err(halt),
                // An export has a quota of its own, and may do better.
                Ok(None) | Err(_) => {}
            }
        }
        Export::start(client, range).await
    }
}

/// A download that is small enough to be kept in memory.
struct SmallDownload(Vec<Arrival>, Extent);

impl SmallDownload {
    fn ready(arrivals: Vec<Arrival>, extent: Extent) -> Fetch {
        Fetch::Ready(Box::new(Self(arrivals, extent)))
    }
}

#[async_trait]
impl Download for SmallDownload {
    async fn unpack(&mut self) -> Result<(Vec<Arrival>, Option<Extent>), Halt> {
        Ok((std::mem::take(&mut self.0), Some(self.1.clone())))
    }
}
