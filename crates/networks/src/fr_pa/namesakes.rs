//! Finding the flows that bear an invoice's number.
//!
//! A search cannot ask for a number, so the year's invoices are listed, and those that other
//! software sent are downloaded. That can take many steps, between which a [`NamesakeSearch`] is stored.

use std::time::Duration;

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use kwit_core::{
    InvoiceId, Random, Sha256,
    connector::Halt,
    waits::{after, before, between},
};
use kwit_documents::routing;
use serde::{Deserialize, Serialize};

use super::{
    client::Client,
    flows::{Ack, Flow, Kind},
    paging::{Page, Place},
};
use crate::offload::offload;

/// Marks the names that Kwit gives, which tell the number without a download.
const MARK: &str = "_kwit-";
const CALLS_A_STEP: u32 = 20;
const MAX_PAGES: u32 = 2000;
const MAX_DOWNLOADS: u32 = 2000;
const DAY: Duration = Duration::from_secs(24 * 3600);

pub fn file_name(number: &str, extension: &str, random: &dyn Random) -> String {
    let mut nonce = [0; 4];
    random.fill(&mut nonce);
    format!("{}{MARK}{:08x}.{extension}", stem(number), u32::from_be_bytes(nonce))
}

fn stem(number: &str) -> String {
    number.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect()
}

/// When to hunt again for something that has been missing `since`. Hunts are dear, so waits double.
pub fn next_hunt(since: Timestamp, now: Timestamp) -> Timestamp {
    after(now, between(since, now).max(Duration::from_secs(10)))
}

pub struct Wanted<'a> {
    pub invoice: InvoiceId,
    pub sha256: Sha256,
    pub number: &'a str,
    pub issue_date: Date,
}

#[derive(Serialize, Deserialize)]
pub struct Namesake {
    pub flow_id: String,
    submitted_at: Timestamp,
    pub same_bytes: bool,
    /// Otherwise its acknowledgement calls it a duplicate.
    live: bool,
}

#[derive(Serialize, Deserialize)]
pub struct NamesakeSearch {
    next_page: Option<Place>,
    unread: Vec<Flow>,
    pages: u32,
    downloads: u32,
    /// The earliest first.
    pub found: Vec<Namesake>,
}

impl Wanted<'_> {
    /// A number is unique within its year of issue.
    pub fn hunt(&self) -> NamesakeSearch {
        let new_year = TimeZone::UTC.to_timestamp(self.issue_date.first_of_year().into());
        let next_page = Some(Place::after(before(new_year.unwrap_or(Timestamp::UNIX_EPOCH), DAY)));
        NamesakeSearch { next_page, unread: Vec::new(), pages: 0, downloads: 0, found: Vec::new() }
    }
}

impl NamesakeSearch {
    pub fn live(&self) -> impl Iterator<Item = &Namesake> {
        self.found.iter().filter(|namesake| namesake.live)
    }

    /// Makes a few calls, and says whether the hunt is over.
    pub async fn advance(&mut self, client: &mut Client<'_>, wanted: &Wanted<'_>) -> Result<bool, Halt> {
        for _ in 0..CALLS_A_STEP {
            if let Some(flow) = self.unread.pop() {
                self.read(client, wanted, &flow).await?;
            } else if let Some(place) = self.next_page.take().filter(|_| self.pages < MAX_PAGES) {
                let Page { flows, next, .. } = client.page(Kind::Invoices, &place).await?;
                (self.next_page, self.pages) = (next, self.pages + 1);
                flows
                    .into_iter()
                    .filter(|flow| flow.ack() != Ack::Error)
                    .for_each(|flow| self.sift(wanted, flow));
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn sift(&mut self, wanted: &Wanted<'_>, flow: Flow) {
        let (name, stem_wanted) = (flow.name.as_deref().unwrap_or_default(), stem(wanted.number));
        let worth_reading = match name.split_once(MARK) {
            Some((named, _)) => named == stem_wanted,
            // Past the bound, only a name that suggests the number earns a download.
            None => self.downloads < MAX_DOWNLOADS || stem(name).contains(&stem_wanted),
        };
        if flow.is_tracked_as(wanted.invoice) {
            self.add(&flow, true);
        } else if worth_reading {
            self.downloads += 1;
            self.unread.push(flow);
        }
    }

    async fn read(&mut self, client: &mut Client<'_>, wanted: &Wanted<'_>, flow: &Flow) -> Result<(), Halt> {
        let file = client.original(&flow.flow_id).await?;
        let (sha256, routing) = offload(move || (Sha256::of(&file), routing(&file).ok())).await?;
        let siren = client.account.seller.national();
        let bears_number = routing.is_some_and(|it| {
            it.number == wanted.number
                && it.issue_date.year() == wanted.issue_date.year()
                && it.seller.legal_id.is_some_and(|id| id.value.starts_with(siren))
        });
        if bears_number || sha256 == wanted.sha256 {
            self.add(flow, sha256 == wanted.sha256);
        }
        Ok(())
    }

    /// Pages overlap, so a flow can come twice.
    fn add(&mut self, flow: &Flow, same_bytes: bool) {
        let Flow { flow_id, submitted_at, .. } = flow.clone();
        self.found.retain(|known| known.flow_id != flow_id);
        self.found.push(Namesake { flow_id, submitted_at, same_bytes, live: flow.is_live() });
        self.found.sort_by_key(|namesake| namesake.submitted_at);
    }
}
