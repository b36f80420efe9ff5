//! Lists of invoices. One filter leads, through its index, so a page costs the same at any size.

use jiff::{Timestamp, civil::Date};
use kwit_core::{Channel, ClientId, Id, State, TaxId};

use super::InvoiceRecord;
use crate::{
    Error, Page, Paging, Result, Tx,
    db::{Conditions, ToValue, Value},
};

/// Which invoices a list shows. All that is given must match.
#[derive(Debug, Clone, Default)]
pub struct InvoiceFilter {
    pub state: Option<State>,
    pub channel: Option<Channel>,
    pub client: Option<ClientId>,
    pub seller: Option<TaxId>,
    pub number: Option<String>,
    pub network_id: Option<String>,
    pub external_id: Option<String>,
    pub upload_id: Option<Id>,
    pub issued_from: Option<Date>,
    pub issued_to: Option<Date>,
    pub updated_since: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    /// Newest first.
    Intake,
    /// Latest issue date first.
    IssueDate,
    /// Oldest change first, which suits a caller that keeps in step.
    Update,
}

impl Tx<'_> {
    pub fn invoices(&mut self, filter: &InvoiceFilter, paging: &Paging) -> Result<Page<InvoiceRecord>> {
        let order = Order::of(filter);
        let Some(mut conditions) = self.filter_conditions(filter)? else {
            return Ok(Page { items: Vec::new(), next: None });
        };
        match &paging.cursor {
            Some(cursor) => order.resume(cursor, &mut conditions).ok_or(Error::BadCursor)?,
            None => conditions.add("1 = 1", []),
        }

        conditions.params.push(Value::Int(paging.rows() as i64));
        let sql = format!(
            "{} ORDER BY {} LIMIT ?{}",
            conditions.terms.join(" AND "),
            order.sql(),
            conditions.params.len()
        );
        let records = self.invoices_where(&sql, &conditions.params)?;
        Ok(paging.page(records, |record| order.cursor(record)))
    }

    /// `None` if no invoice can match.
    pub(super) fn filter_conditions<'a>(
        &mut self,
        filter: &'a InvoiceFilter,
    ) -> Result<Option<Conditions<'a>>> {
        let order = Order::of(filter);
        let seller = filter.seller.as_ref().map(|seller| self.seller_with_country(seller)).transpose()?;
        if !self.may_have(filter, seller.as_ref())? {
            return Ok(None);
        }

        // The filters run from the narrowest to the widest, and the first one that may lead picks the
        // index. A wide one may lead only if its index is in the list's order. For all the others,
        // `|| ''` keeps the planner off the column's index.
        let open_state = filter.state.filter(|&state| state != State::Accepted);
        let equalities = [
            ("network_id", filter.network_id.to_value(), true),
            ("number", filter.number.to_value(), true),
            ("external_id", filter.external_id.to_value(), true),
            ("upload_id", filter.upload_id.to_value(), true),
            ("state", filter.state.to_value(), open_state.is_some()),
            ("seller", seller.to_value().into_owned(), order == Order::Intake),
            ("client", filter.client.to_value(), order == Order::Intake),
            ("channel", filter.channel.to_value(), false),
        ];
        let mut conditions = Conditions::default();
        let mut led = false;
        for (column, value, may_lead) in
            equalities.into_iter().filter(|(_, value, _)| !matches!(value, Value::Null))
        {
            let leads = may_lead && !led;
            conditions.add(&format!("{column}{} = ?", if leads { "" } else { " || ''" }), [value]);
            if leads && column == "state" {
                // This repeats the condition of the partial index, so that the planner uses it.
                conditions.add("state <> 'accepted'", []);
            }
            led |= leads;
        }
        let ranges = [
            ("issue_date >= ?", filter.issued_from.to_value()),
            ("issue_date <= ?", filter.issued_to.to_value()),
            ("updated_at >= ?", filter.updated_since.to_value()),
        ];
        for (term, value) in ranges.into_iter().filter(|(_, value)| !matches!(value, Value::Null)) {
            conditions.add(term, [value]);
        }
        Ok(Some(conditions))
    }

    /// People search by the tax id as it is printed, without its country.
    fn seller_with_country(&mut self, seller: &TaxId) -> Result<TaxId> {
        let sql = "SELECT seller FROM accounts WHERE seller = ?1 OR SUBSTR(seller, 3) = ?1 ORDER BY LENGTH(seller) LIMIT 1";
        Ok(self.value(sql, params![seller])?.unwrap_or_else(|| seller.clone()))
    }

    /// Spares a search through every invoice for a combination that has none.
    fn may_have(&mut self, filter: &InvoiceFilter, seller: Option<&TaxId>) -> Result<bool> {
        self.any(
            "SELECT 1 FROM accounts JOIN tallies ON account = key
             WHERE invoices > 0 AND client = COALESCE(?1, client) AND channel = COALESCE(?2, channel)
                 AND seller = COALESCE(?3, seller) AND tallies.state = COALESCE(?4, tallies.state)
             LIMIT 1",
            params![filter.client, filter.channel, seller, filter.state],
        )
    }
}

impl Order {
    fn of(filter: &InvoiceFilter) -> Self {
        match filter {
            InvoiceFilter { updated_since: Some(_), .. } => Self::Update,
            InvoiceFilter { issued_from: None, issued_to: None, .. } => Self::Intake,
            _ => Self::IssueDate,
        }
    }

    fn sql(self) -> &'static str {
        match self {
            Self::Intake => "key DESC",
            Self::IssueDate => "issue_date DESC, key DESC",
            Self::Update => "updated_at, key",
        }
    }

    fn cursor(self, last: &InvoiceRecord) -> String {
        match self {
            Self::Intake => last.key.0.to_string(),
            Self::IssueDate => format!("{}_{}", last.invoice.issue_date, last.key.0),
            Self::Update => format!("{}_{}", last.invoice.updated_at.as_microsecond(), last.key.0),
        }
    }

    fn resume(self, cursor: &str, conditions: &mut Conditions<'_>) -> Option<()> {
        let int = |text: &str| text.parse().ok().map(Value::Int);
        match (self, cursor.split_once('_')) {
            (Self::Intake, None) => conditions.add("key < ?", [int(cursor)?]),
            (Self::IssueDate, Some((date, key))) => {
                let date = date.parse::<Date>().ok()?.to_value().into_owned();
                conditions.add("(issue_date, key) < (?, ?)", [date, int(key)?]);
            }
            (Self::Update, Some((at, key))) => {
                conditions.add("(updated_at, key) > (?, ?)", [int(at)?, int(key)?])
            }
            _ => return None,
        }
        Some(())
    }
}
