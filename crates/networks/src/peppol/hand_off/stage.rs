//! Which of Peppol's two networks a phoss AP sends into. It comes set to the test network, and answers
//! in the same way in both.

use std::time::Duration;

use bytes::Bytes;
use http::Request;
use kwit_core::{
    Environment,
    connector::{Account, Halt},
    waits::after,
};
use serde_json::Value;

use super::{api::json, problems};
use crate::{Transport, peppol::problems::halt, transport::Reply};

const ASK_EVERY: Duration = Duration::from_secs(10);
/// Where its status page is hidden, only another invoice could show that the stage has been mended.
const WRONG_KEPT: Duration = Duration::from_secs(3650 * 86_400);
/// A new deployment of the access point may come with its default stage again.
const RIGHT_KEPT: Duration = Duration::from_secs(86_400);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Test,
    Production,
}

impl Stage {
    pub fn of(environment: Environment) -> Self {
        if environment == Environment::Production { Self::Production } else { Self::Test }
    }

    /// From the DNS zone in which it looked the buyer up.
    pub fn of_zone(zone: &str) -> Option<Self> {
        match zone.trim_matches('.').to_ascii_lowercase().as_str() {
            "participant.sml.prod.tech.peppol.org" | "edelivery.tech.ec.europa.eu" => Some(Self::Production),
            "participant.sml.test.tech.peppol.org" | "acc.edelivery.tech.ec.europa.eu" => Some(Self::Test),
            _ => None,
        }
    }

    /// Halts if the access point at `url` is known to be in the other stage than this.
    pub async fn check(self, transport: &Transport, account: Account<'_>, url: &str) -> Result<(), Halt> {
        let asked = format!("stage asked {url}");
        let is_seen_wrong = account.cache.recall(&seen_wrong(url)).await?.is_some();
        if !is_seen_wrong && account.cache.recall(&asked).await?.is_some() {
            return Ok(());
        }
        match ask(transport, account, url).await {
            Some(stage) if stage == self => {
                account.cache.forget(&seen_wrong(url)).await?;
                self.note_right(account, url).await?;
            }
            None if !is_seen_wrong => {}
            _ => return Err(halt(problems::wrong_stage(self))),
        }
        account.cache.keep(&asked, Vec::new(), after(account.now(), ASK_EVERY)).await
    }

    /// Whether a real invoice might go into the test network, for all that Kwit has seen lately.
    pub async fn is_unproven(self, account: Account<'_>, url: &str) -> Result<bool, Halt> {
        Ok(self == Self::Production && account.cache.recall(&seen_right(url)).await?.is_none())
    }

    pub async fn note_right(self, account: Account<'_>, url: &str) -> Result<(), Halt> {
        account.cache.keep(&seen_right(url), Vec::new(), after(account.now(), RIGHT_KEPT)).await
    }

    /// Stops further invoices, once the message `id` has gone into the other stage than this.
    pub async fn note_wrong(self, account: Account<'_>, url: &str, id: &str) -> Result<(), Halt> {
        if self == Self::Production {
            note_in_test(account, id).await?;
        }
        account.cache.keep(&seen_wrong(url), Vec::new(), after(account.now(), WRONG_KEPT)).await
    }
}

/// Notes that the message went into the test network, or may have.
pub async fn note_in_test(account: Account<'_>, id: &str) -> Result<(), Halt> {
    account.cache.keep(&in_test(id), Vec::new(), after(account.now(), WRONG_KEPT)).await
}

/// The access point shows such a message as sent for good, also after its stage is mended.
pub async fn went_into_test(account: Account<'_>, id: &str) -> Result<bool, Halt> {
    Ok(account.cache.recall(&in_test(id)).await?.is_some())
}

fn in_test(id: &str) -> String {
    format!("sent in test {id}")
}

fn seen_right(url: &str) -> String {
    format!("stage right {url}")
}

fn seen_wrong(url: &str) -> String {
    format!("stage wrong {url}")
}

/// The status page needs no key. It can be switched off or hidden by a proxy, so a failure means nothing.
async fn ask(transport: &Transport, account: Account<'_>, url: &str) -> Option<Stage> {
    let request = Request::get(format!("{url}/management/status")).body(Bytes::new()).ok()?;
    let read = |reply: &Reply| Some(json::<Value>(reply).unwrap_or_default());
    let status = transport.follow("phoss.stage", account.now(), request, read).await.ok()?;
    match status["peppol.stage"].as_str()? {
        "prod" => Some(Stage::Production),
        "test" => Some(Stage::Test),
        _ => None,
    }
}
