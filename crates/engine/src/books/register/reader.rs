//! Going through a month in order, and deciding which invoices are summed.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
    sync::Arc,
};

use jiff::civil::Date;
use kwit_core::{Channel, Month, Proof, TaxId, deadline::Announcement};
use kwit_documents::books::{Jpk, Side, home_currency};
use kwit_store::{ClientMonth, Twin, Tx};
use serde::{Deserialize, Serialize};

use super::{Apart, RegisterEntry, RegisterQuery, totals::Tally};
use crate::{Engine, Error, Omissions, Result, TenantScope};

/// One transaction reads this many, so that a large month holds up no other client.
const ROWS_AT_ONCE: usize = 1024;

/// For a month whose taxpayers are of no country that Kwit knows, and which has no invoice to go by.
const NO_CURRENCY: &str = "XXX";

/// Where a row stands in a register. Those that were filed elsewhere follow the others of their day.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Place {
    pub day: Date,
    pub is_foreign: bool,
    pub key: i64,
}

#[derive(Clone)]
pub(super) struct Reader(Arc<Terms>);

/// What holds for every row of one register.
pub(super) struct Terms {
    pub engine: Engine,
    pub of: ClientMonth,
    pub query: RegisterQuery,
    pub currency: String,
    pub jpk: Option<Jpk>,
    pub outages: Vec<Announcement>,
    pub left_out: Omissions,
    /// Otherwise no sale can have gone two ways.
    has_several_channels: bool,
}

impl Place {
    pub fn start(month: Month) -> Self {
        Self { day: month.first_day(), is_foreign: false, key: 0 }
    }
}

impl Deref for Reader {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        &self.0
    }
}

impl Reader {
    /// `currency` is given where an earlier page has found it.
    pub async fn open(
        engine: &Engine,
        of: ClientMonth,
        query: RegisterQuery,
        currency: Option<String>,
        left_out: Omissions,
    ) -> Result<Self> {
        let opened = engine.long_read(TenantScope::Client(of.client.clone()), move |engine, tx| {
            let accounts = tx.client_accounts(&of.client)?.into_iter().map(|key| tx.account_name(key));
            let channels: BTreeSet<_> = accounts.map(|name| Ok(name?.channel)).collect::<Result<_>>()?;
            let currency = currency.map_or_else(|| currency_of(tx, &of, &query), Ok)?;
            Ok(Self(Arc::new(Terms {
                engine: engine.clone(),
                jpk: Jpk::of(query.side, &currency),
                outages: tx.binding_announcements(Jpk::CHANNEL)?,
                has_several_channels: channels.len() > 1,
                of,
                query,
                currency,
                left_out,
            })))
        });
        opened.await
    }

    /// The next entries that the query asks for, summed or not, and the place to go on from.
    pub async fn next(&self, after: Place) -> Result<(Vec<RegisterEntry>, Option<Place>)> {
        let reader = self.clone();
        self.engine.long_read(self.tenant(), move |_, tx| reader.read(tx, after)).await
    }

    pub async fn tally(&self) -> Result<Tally> {
        let (mut tally, mut place) = (Tally::new(self), Some(Place::start(self.of.month)));
        while let Some(after) = place {
            let reader = self.clone();
            let counted = self.engine.long_read(self.tenant(), move |_, tx| {
                let (entries, next) = reader.read(tx, after)?;
                entries.iter().for_each(|entry| tally.add(entry));
                Ok((tally, next))
            });
            (tally, place) = counted.await?;
        }
        if tally.taxpayers.len() > 1 {
            self.check_one_taxpayer(tally.taxpayers.values().cloned().collect()).await?;
        }
        Ok(tally)
    }

    /// A return is one taxpayer's. An id that Kwit does not know as the client's cannot be named, so it does not count.
    async fn check_one_taxpayer(&self, mut summed: Vec<TaxId>) -> Result<()> {
        let reader = self.clone();
        let checked = self.engine.long_read(self.tenant(), move |_, tx| {
            let in_month = taxpayers_in_month(tx, &reader.of, reader.query.side)?.into_iter().filter_map(|it| it.1);
            let known: BTreeSet<_> = in_month.chain(tx.taxpayers_of(&reader.of.client)?).map(|id| id.essence()).collect();
            summed.retain(|id| known.contains(&id.essence()));
            let [one, other, ..] = &summed[..] else { return Ok(()) };
            let message = format!(
                "This month has invoices of several of the client's taxpayers, such as {one} and {other}, and each \
                 has its own register. Name one as `taxpayer`."
            );
            Err(Error::invalid("several-taxpayers", message))
        });
        checked.await
    }
}

impl Terms {
    pub fn tenant(&self) -> TenantScope {
        TenantScope::Client(self.of.client.clone())
    }

    fn read(&self, tx: &mut Tx<'_>, after: Place) -> Result<(Vec<RegisterEntry>, Option<Place>)> {
        let mut entries: Vec<_> = match self.query.side {
            Side::Purchases => {
                let purchases = tx.month_of_purchases(&self.of, (after.day, after.key), ROWS_AT_ONCE)?;
                let mut replaced = self.replaced_purchases(tx, &purchases)?;
                purchases.into_iter().map(|it| self.received(replaced.remove(&it.key), it)).collect()
            }
            Side::Sales => {
                let (own_key, foreign_key) =
                    if after.is_foreign { (i64::MAX, after.key) } else { (after.key, 0) };
                let own = tx.month_of_sales(&self.of, (after.day, own_key), ROWS_AT_ONCE)?;
                let foreign =
                    tx.month_of_foreign_filings(&self.of, (after.day, foreign_key), ROWS_AT_ONCE)?;
                let foreign = foreign.into_iter().map(|it| self.filed_elsewhere(it));
                let mut replaced = self.replaced_sales(tx, &own)?;
                own.into_iter().map(|it| self.sent(replaced.remove(&it.key.0), it)).chain(foreign).collect()
            }
        };
        entries.sort_by_key(|it| it.place);
        entries.truncate(ROWS_AT_ONCE);
        let next = entries.last().filter(|_| entries.len() == ROWS_AT_ONCE).map(|it| it.place);

        let RegisterQuery { taxpayer, numbered_after, .. } = &self.query;
        entries.retain(|it| {
            (it.taxpayer.is_none() || is_wanted(taxpayer.as_ref(), it.taxpayer.as_ref()))
                && numbered_after.is_none_or(|day| it.network_id.is_some() && it.network_date > Some(day))
        });
        // It would otherwise be in no taxpayer's register.
        for entry in entries.iter_mut().filter(|it| taxpayer.is_some() && it.taxpayer.is_none()) {
            entry.apart.get_or_insert(Apart::NoTaxpayer);
        }
        self.set_duplicates_apart(tx, &mut entries)?;
        Ok((entries, next))
    }

    /// Of an invoice that went or came several ways, the one that a tax office has cleared is summed, and else
    /// the first.
    fn set_duplicates_apart(&self, tx: &mut Tx<'_>, entries: &mut [RegisterEntry]) -> Result<()> {
        let summed = entries.iter_mut().filter(|it| it.apart.is_none() && !it.place.is_foreign);
        let mut by_key: BTreeMap<_, _> = summed.map(|it| (it.place.key, it)).collect();
        let keys: Vec<_> = by_key.keys().copied().collect();
        let mut twins = match self.query.side {
            Side::Sales if !self.has_several_channels => return Ok(()),
            Side::Sales => tx.twins_of_sales(&keys)?,
            Side::Purchases => tx.twins_of_purchases(&keys)?,
        };
        let rank = |channel: Option<Channel>, key: i64| {
            let spec = channel.and_then(|channel| self.engine.spec(channel).ok());
            (spec.is_none_or(|spec| spec.meaning_of(Proof::Clearance).is_none()), key)
        };
        twins.sort_by_key(|twin| rank(twin.channel, twin.key));
        for Twin { of, key, name, channel, seller } in twins {
            if let Some(entry) = by_key.get_mut(&of).filter(|it| it.apart.is_none())
                && is_wanted(seller.as_ref(), entry.taxpayer.as_ref())
                && rank(channel, key) < rank(entry.channel, of)
            {
                (entry.apart, entry.same_as) = (Some(Apart::Duplicate), Some(name));
            }
        }
        Ok(())
    }
}

fn is_wanted(wanted: Option<&TaxId>, own: Option<&TaxId>) -> bool {
    wanted.is_none_or(|wanted| own.is_some_and(|own| own.is_same_taxpayer(wanted)))
}

fn taxpayers_in_month(
    tx: &mut Tx<'_>,
    of: &ClientMonth,
    side: Side,
) -> Result<Vec<(Option<Channel>, Option<TaxId>)>> {
    Ok(match side {
        Side::Sales => {
            tx.selling_taxpayers(of)?.into_iter().map(|(channel, id)| (Some(channel), Some(id))).collect()
        }
        Side::Purchases => tx.buying_taxpayers(of)?,
    })
}

/// By the taxpayers that the month has invoices of, else by the client's, else by its first invoice.
fn currency_of(tx: &mut Tx<'_>, of: &ClientMonth, query: &RegisterQuery) -> Result<String> {
    let in_month = taxpayers_in_month(tx, of, query.side)?;
    let (wanted, known) = (query.taxpayer.as_ref(), tx.taxpayers_of(&of.client)?);
    let mut all = in_month.iter().filter_map(|(_, id)| id.as_ref()).chain(&known);
    if wanted.is_some() && !all.any(|id| is_wanted(wanted, Some(id))) {
        let message = format!("That `taxpayer` is none of those of client `{}`.", of.client);
        return Err(Error::invalid("unknown-taxpayer", message));
    }
    let own = in_month.iter().filter(|(_, id)| is_wanted(wanted, id.as_ref()));
    let currencies: BTreeMap<_, _> =
        own.filter_map(|(channel, id)| Some((home_currency(*channel, id.as_ref())?, id.as_ref()))).collect();
    if currencies.len() > 1 {
        let each = currencies
            .iter()
            .map(|(currency, id)| format!("{} in {currency}", id.map_or("one", TaxId::as_str)));
        let message = format!(
            "This client's taxpayers keep their books in different currencies: {}. Name one as `taxpayer`.",
            each.collect::<Vec<_>>().join(", ")
        );
        return Err(Error::invalid("several-currencies", message));
    }
    let of_client =
        || known.iter().filter(|id| is_wanted(wanted, Some(id))).find_map(|id| home_currency(None, Some(id)));
    if let Some(currency) = currencies.into_keys().next().or_else(of_client) {
        return Ok(currency.to_owned());
    }
    let start = (of.month.first_day(), 0);
    let first = match query.side {
        Side::Sales => {
            tx.month_of_sales(of, start, 1)?.pop().map(|it| (None, it.booking, Some(it.invoice.currency)))
        }
        Side::Purchases => {
            let first = tx.month_of_purchases(of, start, 1)?.pop().map(|it| it.particulars);
            first.map(|it| (home_currency(None, it.buyer.tax_id.as_ref()), it.booking, it.currency))
        }
    };
    let currency = first.and_then(|(of_buyer, booking, own)| {
        of_buyer.map(str::to_owned).or(booking.conversion.map(|it| it.currency)).or(own)
    });
    Ok(currency.unwrap_or_else(|| NO_CURRENCY.to_owned()))
}
