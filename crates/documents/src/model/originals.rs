//! Completing an invoice's references to earlier ones, from what the caller has looked up.

use jiff::civil::Date;
use kwit_core::{Amount, Corrected, InvoiceId};

use super::{Invoice, Reference, report::JsonReport};

/// An earlier invoice to look up.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OriginalRef {
    pub id: Option<InvoiceId>,
    pub number: Option<String>,
    pub issue_date: Option<Date>,
    pub network_id: Option<String>,
    /// Whether it is named only by Kwit's id or its number, so that the rest must come from the store.
    pub is_required: bool,
    /// If not, it is an advance.
    pub is_corrected: bool,
}

/// What the store knows of an earlier invoice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Original {
    pub number: String,
    pub issue_date: Date,
    /// `None` until the network has accepted it.
    pub network_id: Option<String>,
    /// If it is itself a correction: the invoices that it leads back to.
    pub leads_to: Vec<Corrected>,
}

/// An earlier invoice, with all that is known of it. What is `None` and needed has been reported.
pub(crate) struct Earlier {
    pub(crate) at: String,
    pub(crate) number: Option<String>,
    pub(crate) issue_date: Option<Date>,
    pub(crate) network_id: Option<String>,
}

pub(crate) struct Originals {
    pub(crate) corrected: Vec<Earlier>,
    pub(crate) advances: Vec<Earlier>,
}

/// The references to look up, in the order in which [`Originals::resolve`] expects the answers.
pub(super) fn wanted(invoice: &Invoice) -> Vec<OriginalRef> {
    let corrected = invoice.corrects.iter().map(|reference| (reference.clone(), true));
    let advances = invoice.advance_invoices.iter().map(|advance| (advance.reference(), false));
    let wanted = |(reference, is_corrected): (Reference, bool)| OriginalRef {
        is_required: needs_lookup(&reference),
        is_corrected,
        id: reference.id,
        number: reference.number.map(|number| number.0),
        issue_date: reference.issue_date,
        network_id: reference.network_id.map(|id| id.0.to_ascii_uppercase()),
    };
    corrected.chain(advances).map(wanted).filter(|it| it.is_corrected || it.is_required).collect()
}

/// The advances among those, each with its place in the list and its amount.
pub(super) fn wanted_advances(invoice: &Invoice) -> impl Iterator<Item = (usize, Option<Amount>)> {
    let advances =
        invoice.advance_invoices.iter().enumerate().filter(|(_, it)| needs_lookup(&it.reference()));
    advances.map(|(place, it)| (place, it.amount.map(|amount| Amount::new(amount.0))))
}

fn needs_lookup(reference: &Reference) -> bool {
    let is_named = reference.id.is_some() || reference.number.is_some();
    is_named && reference.network_id.is_none() && !reference.outside_network
}

impl Originals {
    /// `found` is `None` where there is no store to look in.
    pub(super) fn resolve(
        invoice: &Invoice,
        found: Option<&[Option<Original>]>,
        report: &mut JsonReport,
    ) -> Self {
        let mut answers = found.map(<[_]>::iter);
        let mut resolve = |reference: &Reference, at: String, is_corrected: bool| {
            let mut earlier = Earlier {
                number: reference.number.as_ref().map(ToString::to_string),
                issue_date: reference.issue_date,
                network_id: reference.network_id.as_ref().map(|id| id.0.to_ascii_uppercase()),
                at,
            };
            let is_wanted = is_corrected || needs_lookup(reference);
            let answer =
                answers.as_mut().filter(|_| is_wanted).map(|all| all.next().and_then(Option::as_ref));
            if needs_lookup(reference) {
                match answer {
                    Some(Some(original)) => earlier.complete(original, report),
                    Some(None) => report.error("unknown-original", &earlier.at, UNKNOWN),
                    None => earlier.assume(invoice.issue_date, report),
                }
            } else {
                earlier.check_given(reference, is_corrected, report);
            }
            if let Some(date) = earlier.issue_date.filter(|date| *date > invoice.issue_date) {
                report.conflict(&earlier.at, format_args!("was issued on {date}, after this invoice"));
            }
            earlier.led_back(answer.flatten().map_or(&[], |original| &original.leads_to), report)
        };
        let corrected = invoice.corrects.iter().enumerate();
        let mut corrected: Vec<_> =
            corrected.flat_map(|(i, each)| resolve(each, format!("/corrects/{i}"), true)).collect();
        let mut named = std::collections::BTreeSet::new();
        corrected.retain(|it| {
            found.is_none() || named.insert((it.number.clone(), it.issue_date, it.network_id.clone()))
        });
        let advances = invoice.advance_invoices.iter().enumerate();
        let advances = advances
            .flat_map(|(i, each)| resolve(&each.reference(), format!("/advance_invoices/{i}"), false));
        Self { corrected, advances: advances.collect() }
    }
}

const UNKNOWN: &str = "this client has no such invoice in Kwit; if other software sent it, give its `number`, \
    `issue_date` and `network_id` (the KSeF number), and if it never went through the network, its `number`, \
    `issue_date` and `\"outside_network\": true`";

impl Earlier {
    fn complete(&mut self, original: &Original, report: &mut JsonReport) {
        if self.number.replace(original.number.clone()).is_some_and(|given| given != original.number) {
            let fault = format_args!("differs from that invoice's number, {}", original.number);
            report.conflict(&format!("{}/number", self.at), fault);
        }
        if self.issue_date.replace(original.issue_date).is_some_and(|given| given != original.issue_date) {
            let fault = format_args!("differs from that invoice's day of issue, {}", original.issue_date);
            report.conflict(&format!("{}/issue_date", self.at), fault);
        }
        self.network_id.clone_from(&original.network_id);
    }

    /// A correction is of the invoice as it stands, so it names that and not an earlier correction.
    fn led_back(self, originals: &[Corrected], report: &mut JsonReport) -> Vec<Self> {
        let Some(first) = originals.first() else { return vec![self] };
        let message = format!(
            "{} is itself a correction, so this one names {} as the corrected invoice",
            self.number.as_deref().unwrap_or("this"),
            first.number
        );
        report.warning("original-led-back", &self.at, message);
        let earlier = |it: &Corrected| Self {
            at: self.at.clone(),
            number: Some(it.number.clone()),
            issue_date: it.issue_date,
            network_id: it.network_id.clone(),
        };
        originals.iter().map(earlier).collect()
    }

    /// Stands in for the lookup, so that the rest of the invoice can be checked.
    fn assume(&mut self, issue_date: Date, report: &mut JsonReport) {
        self.number.get_or_insert_with(|| "?".to_owned());
        self.issue_date.get_or_insert(issue_date);
        let message =
            "this earlier invoice was not looked up; sending needs it to be among the client's invoices";
        report.warning("original-not-checked", &self.at, message);
    }

    fn check_given(&self, reference: &Reference, is_corrected: bool, report: &mut JsonReport) {
        let at = &self.at;
        if reference.outside_network && self.network_id.is_some() {
            report.conflict(
                &format!("{at}/outside_network"),
                "cannot be true of an invoice with a `network_id`",
            );
        }
        let is_elsewhere = reference.outside_network || self.network_id.is_some();
        if self.number.is_none() && (is_corrected || self.network_id.is_none()) {
            report.missing(&format!("{at}/number"), "it names the earlier invoice");
        }
        if self.issue_date.is_none() && is_corrected && is_elsewhere {
            report.missing(&format!("{at}/issue_date"), "a correction shows when its original was issued");
        }
    }
}
