//! Lists of invoices: their filters, orders and cursors.

use jiff::{Timestamp, civil::Date};
use kwit_core::{Channel, ClientId, Id, State, TaxId};

use super::{
    InvoiceKey, InvoiceRecord,
    search::{Search, Source},
};
use crate::{
    Error, Page, Paging, Result, Tx,
    db::{Conditions, Row, ToValue, Value},
};

/// Which invoices a list shows. All that is given must match.
#[derive(Debug, Clone, Default)]
pub struct InvoiceFilter {
    pub state: Option<State>,
    pub channel: Option<Channel>,
    pub client: Option<ClientId>,
    pub seller: Option<TaxId>,
    pub buyer: Option<TaxId>,
    /// Part of the number or of the buyer's name, or a whole id of any kind.
    pub text: Option<String>,
    pub number: Option<String>,
    pub network_id: Option<String>,
    pub external_id: Option<String>,
    pub upload_id: Option<Id>,
    pub issued_from: Option<Date>,
    pub issued_to: Option<Date>,
    pub updated_since: Option<Timestamp>,
    /// Also the deliveries of copies on a second channel. A search for one's own id finds it anyway.
    pub with_copies: bool,
    /// From [`Tx::changes_complete_before`].
    pub updated_before: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Newest first.
    Intake,
    /// Latest issue date first.
    IssueDate,
    /// Oldest change first, which suits a caller that keeps in step.
    Update,
}

/// An invoice's place in a list. Only what its order goes by is filled in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    issue_date: Option<Date>,
    updated_at: Option<Timestamp>,
    key: InvoiceKey,
}

impl Tx<'_> {
    pub fn invoices(&mut self, filter: &InvoiceFilter, paging: &Paging) -> Result<Page<InvoiceRecord>> {
        let (order, mut places) = (Order::of(filter), Vec::new());
        for Search { source, mut conditions } in self.searches(filter)? {
            if let Some(cursor) = &paging.cursor {
                order.resume(cursor, source, &mut conditions).ok_or(Error::BadCursor)?;
            }
            conditions.params.push(Value::Int(paging.rows() as i64));
            let (columns, sorted) = order.sql(source);
            let (tables, limit) = (source.tables(), conditions.params.len());
            let sql = format!(
                "SELECT {columns} FROM {tables} WHERE {} ORDER BY {sorted} LIMIT ?{limit}",
                conditions.sql()
            );
            places.extend(self.rows(&sql, &conditions.params, |row| order.read(row))?);
        }
        places.sort_unstable();
        places.dedup();
        if order != Order::Update {
            places.reverse();
        }
        let Page { items, next } = paging.page(places, |place| place.cursor()).map(|place| place.key);
        let mut records = self.invoices_at(&items)?;
        Ok(Page { items: items.iter().filter_map(|key| records.remove(key)).collect(), next })
    }

    /// No change with an earlier `updated_at` than this can still come to light, once this transaction has
    /// ended. `None` where changes always commit in the order of their times.
    pub fn changes_complete_before(&mut self) -> Result<Option<Timestamp>> {
        self.connection.complete_before()
    }
}

impl Order {
    pub fn of(filter: &InvoiceFilter) -> Self {
        match filter {
            InvoiceFilter { updated_since: Some(_), .. } => Self::Update,
            InvoiceFilter { issued_from: None, issued_to: None, .. } => Self::Intake,
            _ => Self::IssueDate,
        }
    }

    /// The columns of a [`Place`], and what to sort by.
    fn sql(self, source: Source) -> (String, String) {
        let key = source.key();
        match self {
            Self::Intake => (key.to_owned(), format!("{key} DESC")),
            Self::IssueDate => (format!("i.issue_date, {key}"), format!("i.issue_date DESC, {key} DESC")),
            Self::Update => {
                let columns = format!("{}, {key}", source.column("updated_at"));
                (columns.clone(), columns)
            }
        }
    }

    fn read(self, row: &mut Row<'_>) -> Result<Place> {
        Ok(Place {
            issue_date: (self == Self::IssueDate).then(|| row.take()).transpose()?,
            updated_at: (self == Self::Update).then(|| row.take()).transpose()?,
            key: row.take()?,
        })
    }

    fn resume(self, cursor: &str, source: Source, conditions: &mut Conditions<'_>) -> Option<()> {
        let (columns, _) = self.sql(source);
        let int = |text: &str| text.parse().ok().map(Value::Int);
        match (self, cursor.split_once('_')) {
            (Self::Intake, None) => conditions.add(&format!("{columns} < ?"), [int(cursor)?]),
            (Self::IssueDate, Some((date, key))) => {
                let date = date.parse::<Date>().ok()?.to_value().into_owned();
                conditions.add(&format!("({columns}) < (?, ?)"), [date, int(key)?]);
            }
            (Self::Update, Some((at, key))) => {
                conditions.add(&format!("({columns}) > (?, ?)"), [int(at)?, int(key)?])
            }
            _ => return None,
        }
        Some(())
    }
}

impl Place {
    fn cursor(&self) -> String {
        match (self.issue_date, self.updated_at) {
            (Some(date), _) => format!("{date}_{}", self.key.0),
            (None, Some(at)) => format!("{}_{}", at.as_microsecond(), self.key.0),
            (None, None) => self.key.0.to_string(),
        }
    }
}
