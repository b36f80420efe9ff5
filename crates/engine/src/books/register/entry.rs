//! One row of a register, made from a sent invoice, a received one, or one that was filed elsewhere.

use std::ops::Sub;

use jiff::{Timestamp, civil::Date};
use kwit_core::{
    Amount, Amounts, BookedSums, Booking, BuyerAnswer, Cell, Channel, Corrected, Invoice, Party, Problem,
    State, TaxId, connector::Particulars, deadline::OutageKind, words,
};
use kwit_documents::books::{Jpk, JpkInvoice, Numbering};
use kwit_store::{ForeignFiling, InvoiceRecord, Purchase};
use serde::{Serialize, Serializer};
use utoipa::ToSchema;

use super::{
    reader::{Place, Terms},
    replacements::Replaced,
};

/// The inbox's warnings that bear on booking an invoice. Its other findings are about its form.
const BOOKING_WARNINGS: [&str; 3] =
    ["same-invoice-twice", OTHER_BUYER, kwit_documents::received::NOT_AN_E_INVOICE];
const OTHER_BUYER: &str = "other-buyer";
/// Both remarks on a replacement begin with this.
pub(super) const REPLACEMENT: &str = "replacement";

words! {
    /// How Kwit came to know of an invoice.
    pub enum Origin {
        Sent = "sent",
        Received = "received",
        /// The network holds it under this seller, and Kwit did not send it.
        FiledElsewhere = "filed_elsewhere",
    }
}

words! {
    /// Why an invoice is listed apart, and not summed.
    pub enum Apart {
        Undelivered = "undelivered",
        Rejected = "rejected",
        Cancelled = "cancelled",
        /// A person dealt with it outside Kwit.
        Resolved = "resolved",
        /// The same invoice is summed under `same_as`, since it went or came a second way.
        Duplicate = "duplicate",
        /// The client has refused this purchase.
        Refused = "refused",
        /// The client is not its buyer.
        OtherBuyer = "other_buyer",
        /// One taxpayer's register is asked for, and this purchase does not say whose it is.
        NoTaxpayer = "no_taxpayer",
    }
}

/// One invoice in a register.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct RegisterEntry {
    #[serde(skip)]
    pub(super) place: Place,
    /// Of the sent or received invoice. Null if it was filed elsewhere.
    pub id: Option<String>,
    pub origin: Origin,
    /// Of a sent invoice.
    pub state: Option<State>,
    /// Null if it is summed.
    pub apart: Option<Apart>,
    /// The id, or else the network's number, of the invoice that is summed in its place.
    pub same_as: Option<String>,
    /// The client's own tax id on it.
    pub taxpayer: Option<TaxId>,
    /// The buyer of a sale, or the supplier of a purchase.
    pub party: Party,
    pub number: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub issue_date: Date,
    /// The day of supply or, of several, the last. Null if the invoice names none.
    pub sale_date: Option<Date>,
    pub channel: Option<Channel>,
    pub network_id: Option<String>,
    /// The day on which the network numbered or received it.
    pub network_date: Option<Date>,
    pub corrects: Vec<Corrected>,
    #[serde(flatten)]
    pub sums: BookedSums,
    /// The invoice's own currency.
    pub currency: Option<String>,
    /// In that currency, with VAT, and signed.
    pub total: Option<Amount>,
    /// Its marks for the return, such as `GTU_06` or `TP`.
    pub codes: Vec<String>,
    /// What to look at before booking it, such as `not-converted`.
    pub remarks: Vec<String>,
    /// Of a purchase, like `paid`.
    pub booked: Option<bool>,
    pub paid: Option<bool>,
    /// In Polish books: those of JPK_V7's columns that are not empty.
    #[serde(serialize_with = "filled_columns")]
    #[schema(value_type = Option<std::collections::BTreeMap<String, String>>)]
    pub jpk: Option<(Jpk, Vec<Cell>)>,
}

fn filled_columns<S: Serializer>(jpk: &Option<(Jpk, Vec<Cell>)>, to: S) -> Result<S::Ok, S::Error> {
    let Some((jpk, cells)) = jpk else { return to.serialize_none() };
    to.collect_map(jpk.columns().into_iter().zip(cells).filter(|(_, cell)| **cell != Cell::Empty))
}

pub(super) fn is_for_other_buyer(it: &Purchase) -> bool {
    !it.is_buyer || it.particulars.warnings.iter().any(|it| it.rule == OTHER_BUYER)
}

impl Terms {
    pub(super) fn sent(
        &self,
        replaced: Option<Replaced>,
        InvoiceRecord { key, invoice: it, booking, .. }: InvoiceRecord,
    ) -> RegisterEntry {
        let apart = match it.state {
            State::Accepted => None,
            State::Rejected => Some(Apart::Rejected),
            State::Cancelled => Some(Apart::Cancelled),
            State::Resolved => Some(Apart::Resolved),
            _ => Some(Apart::Undelivered),
        };
        let is_issued = apart == Some(Apart::Undelivered) || it.state == State::Rejected && it.issued_offline;
        let awaited =
            if is_issued { self.awaited(it.issue_date, Some(it.created_at)) } else { Numbering::Unknown };
        let Invoice { id, state, channel, issue_date, network_id, accepted_at, amounts, currency, .. } = it;
        let offline = (it.issued_offline && is_issued).then(|| "issued-offline".to_owned());
        let problem = it.problem.map(|Problem { code, .. }| code);
        let entry = RegisterEntry {
            id: Some(id.to_string()),
            state: Some(state),
            apart,
            taxpayer: it.seller.tax_id,
            party: it.buyer,
            number: Some(it.number),
            kind: Some(it.kind),
            network_id: network_id.filter(|_| state == State::Accepted),
            corrects: it.corrects,
            total: Some(amounts.as_ref().map_or(it.total, |it| it.gross)),
            remarks: offline.into_iter().chain(problem).collect(),
            ..self.blank(
                Origin::Sent,
                (issue_date, key.0),
                Some(channel),
                accepted_at.filter(|_| apart.is_none()),
            )
        };
        let unnumbered = if channel == Jpk::CHANNEL { awaited } else { Numbering::Outside };
        self.with_figures(entry, (amounts, Some(currency), booking), unnumbered, replaced)
    }

    pub(super) fn filed_elsewhere(&self, it: ForeignFiling) -> RegisterEntry {
        let at = it.particulars.accepted_at;
        let entry = RegisterEntry {
            taxpayer: Some(it.seller),
            party: it.particulars.buyer.clone(),
            network_id: Some(it.network_id),
            remarks: vec!["filed-elsewhere".to_owned()],
            ..self.blank(Origin::FiledElsewhere, (it.issue_date, it.key), Some(it.channel), at)
        };
        self.with_particulars(entry, it.particulars, Numbering::Outside, None)
    }

    pub(super) fn received(&self, replaced: Option<Replaced>, it: Purchase) -> RegisterEntry {
        let Particulars { warnings, buyer, seller, form, accepted_at, .. } = &it.particulars;
        let remarks: Vec<_> = warnings
            .iter()
            .map(|it| it.rule.to_string())
            .filter(|rule| BOOKING_WARNINGS.contains(&&**rule))
            .collect();
        let apart = if is_for_other_buyer(&it) {
            Some(Apart::OtherBuyer)
        } else {
            (it.answer == Some(BuyerAnswer::Refused)).then_some(Apart::Refused)
        };
        // Such a file was added by hand, and does not hold its own number.
        let unnumbered = match form.as_deref().is_some_and(Jpk::is_own_form) {
            true => self.awaited(it.issue_date, None),
            false => Numbering::Outside,
        };
        let entry = RegisterEntry {
            id: Some(it.id.to_string()),
            apart,
            taxpayer: buyer.tax_id.clone().filter(|_| apart != Some(Apart::OtherBuyer)).or(it.taxpayer),
            party: seller.clone(),
            network_id: it.network_id,
            remarks,
            booked: Some(it.booked),
            paid: Some(it.paid),
            ..self.blank(Origin::Received, (it.issue_date, it.key), it.channel, *accepted_at)
        };
        self.with_particulars(entry, it.particulars, unnumbered, replaced)
    }

    /// For an invoice with no number yet. Kwit does not know the hour of issue, but it was not after the
    /// invoice was handed in.
    fn awaited(&self, issue_date: Date, handed_in_at: Option<Timestamp>) -> Numbering<'static> {
        let day = |at| self.engine.time_zone(Some(Jpk::CHANNEL)).to_datetime(at).date();
        let failure = self.outages.iter().filter(|it| it.kind != OutageKind::Maintenance).find(|it| {
            let has_begun = day(it.start) <= issue_date && handed_in_at.is_none_or(|at| it.start <= at);
            has_begun && it.end.is_none_or(|end| issue_date <= day(end))
        });
        if failure.is_some() { Numbering::AwaitedAfterFailure } else { Numbering::Awaited }
    }

    fn blank(
        &self,
        origin: Origin,
        (day, key): (Date, i64),
        channel: Option<Channel>,
        at: Option<Timestamp>,
    ) -> RegisterEntry {
        RegisterEntry {
            place: Place { day, is_foreign: origin == Origin::FiledElsewhere, key },
            id: None,
            origin,
            state: None,
            apart: None,
            same_as: None,
            taxpayer: None,
            party: Party::default(),
            number: None,
            kind: None,
            issue_date: day,
            sale_date: None,
            channel,
            network_id: None,
            network_date: at.map(|at| self.engine.time_zone(channel).to_datetime(at).date()),
            corrects: Vec::new(),
            sums: BookedSums::default(),
            currency: None,
            total: None,
            codes: Vec::new(),
            remarks: Vec::new(),
            booked: None,
            paid: None,
            jpk: None,
        }
    }

    fn with_particulars(
        &self,
        entry: RegisterEntry,
        it: Particulars,
        unnumbered: Numbering<'_>,
        replaced: Option<Replaced>,
    ) -> RegisterEntry {
        let corrects = it.corrects.into_iter().map(|it| Corrected {
            number: it.number,
            issue_date: it.issue_date,
            network_id: it.network_id,
        });
        let entry = RegisterEntry {
            number: it.number,
            kind: it.kind,
            total: it.total,
            corrects: corrects.collect(),
            ..entry
        };
        self.with_figures(entry, (it.amounts, it.currency, it.booking), unnumbered, replaced)
    }

    /// A document's own, in the home currency.
    pub(super) fn sums(
        &self,
        amounts: Option<&Amounts>,
        currency: Option<&str>,
        booking: &Booking,
        total: Option<Amount>,
    ) -> BookedSums {
        match amounts.zip(currency) {
            Some((amounts, currency)) => BookedSums::of(amounts, currency, booking, &self.currency),
            None => {
                BookedSums { gross: total.filter(|_| currency == Some(&self.currency)), ..Default::default() }
            }
        }
    }

    fn with_figures(
        &self,
        mut entry: RegisterEntry,
        (amounts, currency, booking): (Option<Amounts>, Option<String>, Booking),
        unnumbered: Numbering<'_>,
        replaced: Option<Replaced>,
    ) -> RegisterEntry {
        let is_foreign = currency.as_ref().is_some_and(|own| *own != self.currency);
        entry.sums = self.sums(amounts.as_ref(), currency.as_deref(), &booking, entry.total);
        match replaced {
            Some(Replaced::Booked(earlier)) => {
                entry.sums = entry.sums.combined(&earlier, Sub::sub);
                entry.remarks.push(REPLACEMENT.to_owned());
            }
            Some(Replaced::Nothing) => entry.remarks.push(format!("{REPLACEMENT}-in-full")),
            None => {}
        }
        if !entry.sums.is_whole() {
            entry.remarks.insert(0, if is_foreign { "not-converted" } else { "no-vat-summary" }.to_owned());
        }
        (entry.currency, entry.sale_date, entry.codes) = (currency, booking.sale_date, booking.codes);
        let Some(jpk) = self.jpk else { return entry };
        if jpk.leaves_out(&entry.sums) {
            entry.remarks.push("not-in-jpk".to_owned());
        }
        let number = entry.network_id.as_deref().filter(|_| entry.channel == Some(Jpk::CHANNEL));
        let cells = jpk.cells(&JpkInvoice {
            party: &entry.party,
            number: entry.number.as_deref(),
            issue_date: entry.issue_date,
            sale_date: entry.sale_date,
            received_date: entry.network_date,
            numbering: number.map_or(unnumbered, Numbering::Numbered),
            codes: &entry.codes,
            sums: &entry.sums,
        });
        RegisterEntry { jpk: Some((jpk, cells)), ..entry }
    }
}
