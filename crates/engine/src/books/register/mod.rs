//! A client's sales or purchases of one month, in its home currency.
//!
//! The `reader` goes through the month a few rows at a time and makes an `entry` of each. It is run once for
//! the `totals`, and again for a page or a `table`, so that memory does not grow with the month.

mod entry;
mod reader;
mod replacements;
mod table;
mod totals;

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::civil::Date;
use kwit_core::{ClientId, Month, TaxId};
use kwit_documents::books::Side;
use kwit_store::Paging;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::reader::{Place, Reader};
pub use self::{
    entry::{Apart, Origin, RegisterEntry},
    totals::{RateSums, RegisterBreakdown, RegisterTotals, Sums},
};
use super::Books;
use crate::Result;

/// Which register is wanted.
#[derive(Debug, Clone)]
pub struct RegisterQuery {
    pub client: Option<ClientId>,
    pub month: Month,
    pub side: Side,
    /// Only this one of the client's taxpayers.
    pub taxpayer: Option<TaxId>,
    /// Only the invoices that got the network's number after this day.
    pub numbered_after: Option<Date>,
    /// List the invoices that are not summed, in place of those that are.
    pub apart: bool,
}

/// One page of a register.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct RegisterPage {
    pub client: ClientId,
    pub month: Month,
    pub side: Side,
    /// In the order of their issue dates.
    pub items: Vec<RegisterEntry>,
    /// The `cursor` for the next page, or null on the last.
    pub next: Option<String>,
    pub totals: RegisterTotals,
    /// What a person must know before using the totals.
    pub cautions: Vec<String>,
    /// On the first page only.
    pub breakdown: Option<RegisterBreakdown>,
}

/// It carries the totals, which would otherwise cost a pass over the whole month for each page.
#[derive(Serialize, Deserialize)]
struct Cursor(Month, Side, Place, RegisterTotals);

impl Books<'_> {
    pub async fn register(self, query: RegisterQuery, paging: Paging) -> Result<RegisterPage> {
        let (of, side) = (self.month_of(query.client.clone(), query.month).await?, query.side);
        let (client, month) = (of.client.clone(), of.month);
        let (reader, start, totals, breakdown) = match paging.cursor.as_deref().filter(|it| !it.is_empty()) {
            Some(text) => {
                let cursor =
                    Cursor::read(text).filter(|it| (it.0, it.1) == (month, side) && month.contains(it.2.day));
                let Cursor(.., place, totals) = cursor.ok_or(kwit_store::Error::BadCursor)?;
                (
                    Reader::open(self.engine, of, query, Some(totals.currency.clone()), totals.left_out)
                        .await?,
                    place,
                    totals,
                    None,
                )
            }
            None => {
                let left_out = self.left_out(&of, &query).await?;
                let reader = Reader::open(self.engine, of, query, None, left_out).await?;
                let (totals, breakdown) = reader.tally().await?.finish();
                (reader, Place::start(month), totals, Some(breakdown))
            }
        };

        let (mut items, mut place) = (Vec::new(), Some(start));
        let is_none_listed = if reader.query.apart { totals.apart == 0 } else { totals.invoices == 0 };
        while let Some(after) = place.filter(|_| items.len() <= paging.size() && !is_none_listed) {
            let entries;
            (entries, place) = reader.next(after).await?;
            items.extend(entries.into_iter().filter(|it| it.apart.is_some() == reader.query.apart));
        }
        let has_more = items.len() > paging.size();
        items.truncate(paging.size());
        let next =
            items.last().filter(|_| has_more).map(|it| Cursor(month, side, it.place, totals.clone()).write());
        Ok(RegisterPage { client, month, side, items, next, cautions: totals.cautions(), totals, breakdown })
    }
}

impl Cursor {
    fn read(text: &str) -> Option<Self> {
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(text).ok()?).ok()
    }

    fn write(&self) -> String {
        URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).unwrap_or_default())
    }
}
