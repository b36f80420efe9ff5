//! From a list's filters to its queries. One filter leads each query, through its index, so a page costs
//! the same at any size. For all the others, `|| ''` keeps the planner off the column's index.

use kwit_core::{InvoiceId, State, TaxId};

use super::{InvoiceFilter, STATES, is_no_copy, list::Order, references::filed_as};
use crate::{
    Result, Tx,
    db::{Conditions, SearchedId, ToValue, Value, folded},
};

/// Up to this many invoices of a client or seller, a search for words looks at those and not at all.
const FEW: u64 = 50_000;

/// One query. A list is what its queries find together.
pub(crate) struct Search {
    pub source: Source,
    pub conditions: Conditions<'static>,
}

/// The table that a query walks through.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Invoices,
    Outbox,
    Verdicts,
    Words,
}

impl Source {
    /// SQLite keeps to the order of a `CROSS JOIN`.
    pub fn tables(self) -> String {
        match self {
            Self::Invoices => format!("invoices i {STATES}"),
            Self::Outbox => "outbox o CROSS JOIN invoices i".to_owned(),
            Self::Verdicts => "verdicts v CROSS JOIN invoices i".to_owned(),
            Self::Words => format!("invoice_words w CROSS JOIN invoices i {STATES}"),
        }
    }

    pub fn key(self) -> &'static str {
        match self {
            Self::Invoices => "i.key",
            Self::Outbox => "o.invoice",
            Self::Verdicts => "v.invoice",
            Self::Words => "w.invoice",
        }
    }

    /// One of the columns that `outbox` and `verdicts` both have.
    pub fn column(self, name: &str) -> String {
        match self {
            Self::Outbox => format!("o.{name}"),
            Self::Verdicts => format!("v.{name}"),
            Self::Invoices | Self::Words => format!("COALESCE(o.{name}, v.{name})"),
        }
    }
}

/// A condition that an index answers.
#[derive(Clone, Copy)]
enum Lead<'a> {
    NetworkId(&'a str),
    ExternalId(&'a str),
    Buyer(&'a TaxId),
    /// A column of `invoices`, and its value.
    Equal(&'static str, &'a dyn ToValue),
}

impl Tx<'_> {
    pub(crate) fn searches(&mut self, filter: &InvoiceFilter) -> Result<Vec<Search>> {
        let seller = filter.seller.as_ref().map(|typed| self.known_seller(typed)).transpose()?;
        let filter = &InvoiceFilter { seller: seller.clone().flatten(), ..filter.clone() };
        let words = filter.text.as_deref().map(folded).filter(|words| !words.is_empty());
        // This spares a search through every invoice for a combination that has none.
        let at_most = if seller == Some(None) { 0 } else { self.count_at_most(filter, words.is_some())? };
        if at_most == 0 {
            return Ok(Vec::new());
        }

        let (order, narrow) = (Order::of(filter), filter.narrowest());
        let sources: &[Source] = match order {
            _ if narrow.is_some() => &[Source::Invoices],
            _ if filter.state.is_some_and(|state| state != State::Accepted) => {
                &[Source::Outbox, Source::Verdicts]
            }
            Order::Update => &[Source::Outbox, Source::Verdicts],
            Order::Intake if words.is_some() && at_most > FEW => &[Source::Words],
            Order::Intake | Order::IssueDate => &[Source::Invoices],
        };
        // A wide filter may lead only if its index is in the list's order.
        let lead =
            narrow.or(filter.widest().filter(|_| order == Order::Intake && sources == [Source::Invoices]));
        let mut searches: Vec<_> = sources.iter().map(|&source| filter.search(source, lead)).collect();
        let (Some(words), Some(typed)) = (words, filter.text.as_deref().map(str::trim)) else {
            return Ok(searches);
        };
        searches.iter_mut().for_each(|search| search.require_words(&words, filter));

        let tax_id = TaxId::new(typed);
        let (id, seller) = (typed.parse::<InvoiceId>().ok(), self.known_seller(&tax_id)?);
        let mut ids = vec![Lead::NetworkId(typed), Lead::ExternalId(typed), Lead::Buyer(&tax_id)];
        ids.extend(id.iter().flat_map(|id| [Lead::Equal("id", id), Lead::Equal("upload_id", id)]));
        ids.extend(seller.iter().map(|seller| Lead::Equal("seller", seller)));
        searches.extend(ids.into_iter().map(|id| filter.search(Source::Invoices, Some(id))));
        Ok(searches)
    }

    /// People search by the tax id as it is printed: without its country, or a French seller's by its VAT id.
    fn known_seller(&mut self, typed: &TaxId) -> Result<Option<TaxId>> {
        let sql = "SELECT seller FROM accounts WHERE seller IN (?1, ?2) OR SUBSTR(seller, 3) = ?1 ORDER BY LENGTH(seller) LIMIT 1";
        self.value(
            sql,
            params![typed, typed.as_str().starts_with("FR").then(|| format!("FR{}", typed.essence()))],
        )
    }

    /// How many invoices have the filter's client, channel, seller and state. Unless it is to be `exact`, any
    /// number above zero may stand for more.
    fn count_at_most(&mut self, filter: &InvoiceFilter, exact: bool) -> Result<u64> {
        let counts: Vec<u64> = self.column(
            "SELECT invoices FROM accounts JOIN tallies ON account = key
             WHERE invoices > 0 AND client = COALESCE(?1, client) AND channel = COALESCE(?2, channel)
                 AND seller = COALESCE(?3, seller) AND tallies.state = COALESCE(?4, tallies.state)
             LIMIT ?5",
            params![
                filter.client,
                filter.channel,
                filter.seller,
                filter.state,
                if exact { i64::MAX } else { 1 }
            ],
        )?;
        Ok(counts.iter().sum())
    }
}

impl InvoiceFilter {
    /// Whether a page may have to go through many invoices that do not match.
    pub fn may_be_slow(&self) -> bool {
        self.text.is_some() || self.narrowest().is_none_or(|lead| matches!(lead, Lead::Buyer(_)))
    }

    fn narrowest(&self) -> Option<Lead<'_>> {
        let network_id = self.network_id.as_deref().map(Lead::NetworkId);
        network_id
            .or(self.number.as_ref().map(|number| Lead::Equal("number", number)))
            .or(self.external_id.as_deref().map(Lead::ExternalId))
            .or(self.upload_id.as_ref().map(|upload| Lead::Equal("upload_id", upload)))
            .or(self.buyer.as_ref().map(Lead::Buyer))
    }

    fn widest(&self) -> Option<Lead<'_>> {
        let seller = self.seller.as_ref().map(|seller| Lead::Equal("seller", seller));
        seller.or(self.client.as_ref().map(|client| Lead::Equal("client", client)))
    }

    /// The query for `lead` and for every filter but `text`.
    fn search(&self, source: Source, lead: Option<Lead<'_>>) -> Search {
        let mut conditions = Conditions::default();
        let owned = |value: &dyn ToValue| value.to_value().into_owned();
        match lead {
            Some(Lead::NetworkId(id)) => {
                conditions.add(&format!("i.key IN ({})", filed_as("?")), [owned(&id), owned(&id)])
            }
            Some(Lead::ExternalId(id)) => conditions.add("folded_external_id = ?", [owned(&folded(id))]),
            Some(Lead::Buyer(id)) => SearchedId::of(Some(id)).require("buyer", true, &mut conditions),
            Some(Lead::Equal(column, value)) => conditions.add(&format!("i.{column} = ?"), [owned(value)]),
            None => {}
        }
        if source != Source::Invoices {
            conditions.add(&format!("i.key = {}", source.key()), []);
        }
        if !self.with_copies && !matches!(lead, Some(Lead::NetworkId(_) | Lead::Equal("id", _))) {
            conditions.add(&is_no_copy("i"), []);
        }
        // These two repeat the conditions of partial indexes, so that the planner uses them.
        if source == Source::Outbox && self.updated_since.is_some() {
            conditions.add("o.version > 0", []);
        }
        if source == Source::Verdicts && self.state.is_some_and(|state| state != State::Accepted) {
            conditions.add("v.state <> 'accepted'", []);
        }
        if self.buyer.is_some() {
            SearchedId::of(self.buyer.as_ref()).require("buyer", false, &mut conditions);
        }
        // The index of issue dates is for the list in their order, where nothing narrower leads.
        let issue_date =
            if lead.is_none() && source == Source::Invoices { "i.issue_date" } else { "i.issue_date || ''" };
        let updated_at = source.column("updated_at");
        for (column, comparison, value) in [
            (&*source.column("network_id"), "|| '' =", owned(&self.network_id)),
            ("i.number", "|| '' =", owned(&self.number)),
            ("i.external_id", "=", owned(&self.external_id)),
            ("i.upload_id", "|| '' =", owned(&self.upload_id)),
            (&source.column("state"), "=", owned(&self.state)),
            ("i.seller", "|| '' =", owned(&self.seller)),
            ("i.client", "|| '' =", owned(&self.client)),
            ("i.channel", "=", owned(&self.channel)),
            (issue_date, ">=", owned(&self.issued_from)),
            (issue_date, "<=", owned(&self.issued_to)),
            (&updated_at, ">=", owned(&self.updated_since)),
            (&updated_at, "<", owned(&self.updated_before)),
        ] {
            if !matches!(value, Value::Null) {
                conditions.add(&format!("{column} {comparison} ?"), [value]);
            }
        }
        Search { source, conditions }
    }
}

impl Search {
    fn require_words(&mut self, words: &str, filter: &InvoiceFilter) {
        let words = [words.to_value().into_owned()];
        if self.source != Source::Words {
            return self
                .conditions
                .add("(SELECT {find}(words, ?) FROM invoice_words WHERE invoice = i.key) > 0", words);
        }
        self.conditions.add("{find}(words, ?) > 0", words);
        if filter.widest().is_some() {
            // This spares a look at each invoice of the others that has the words.
            self.conditions.add(
                "w.account IN (SELECT key FROM accounts WHERE client = COALESCE(?, client) AND seller = COALESCE(?, seller))",
                [filter.client.to_value().into_owned(), filter.seller.to_value().into_owned()],
            );
        }
    }
}
