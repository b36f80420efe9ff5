//! Entries with one cause are one thing to put right, however many invoices it holds up.

use jiff::Timestamp;
use kwit_core::{Invoice, InvoiceCopy, InvoiceResponse, TaxId, spec::ChannelSpec};
use kwit_engine::{CareEntry, SourceDocument, WatchedFile};
use maud::{Markup, html};

use crate::console::{admin, folders, invoices, session::PageRequest, stripe};

pub(in crate::console) struct Case<'a> {
    /// The most urgent of its entries.
    pub first: &'a CareEntry,
    /// The earliest of its entries' deadlines. A credential comes first, and has none of its own.
    pub deadline_at: Option<Timestamp>,
    /// Earliest deadline first.
    pub invoices: Vec<&'a Invoice>,
    pub documents: Vec<&'a SourceDocument>,
    pub responses: Vec<&'a InvoiceResponse>,
    pub copies: Vec<&'a InvoiceCopy>,
    pub files: Vec<&'a WatchedFile>,
}

impl<'a> Case<'a> {
    /// Keeps the order of the entries, of which there is one page.
    pub fn gather(entries: &'a [CareEntry]) -> Vec<Self> {
        let cause =
            |it: &'a CareEntry| (&it.client, seller(it), &it.code, &it.cause, &it.references.network_message);
        let mut cases = Vec::<Self>::new();
        for entry in entries {
            match cases.iter_mut().find(|case| cause(case.first) == cause(entry)) {
                Some(case) => {
                    case.deadline_at = case.deadline_at.into_iter().chain(entry.deadline_at).min();
                    case.invoices.extend(&entry.invoice);
                    case.documents.extend(&entry.source_document);
                    case.responses.extend(&entry.response);
                    case.copies.extend(&entry.copy);
                    case.files.extend(&entry.file);
                }
                None => cases.push(Self {
                    first: entry,
                    deadline_at: entry.deadline_at,
                    invoices: entry.invoice.iter().collect(),
                    documents: entry.source_document.iter().collect(),
                    responses: entry.response.iter().collect(),
                    copies: entry.copy.iter().collect(),
                    files: entry.file.iter().collect(),
                }),
            }
        }
        cases
    }

    /// The channel whose credential's fields its messages may name.
    pub fn credential_spec(&self, request: &PageRequest) -> Option<&'static ChannelSpec> {
        admin::spec_behind(request, &self.first.code, self.first.channel?)
    }

    pub fn whose(&self, request: &PageRequest) -> Markup {
        html! {
            @match self.invoices.first().and_then(|invoice| invoice.seller.name.as_ref()) {
                Some(name) => (name),
                None if self.first.file.is_some() || self.first.folder.is_some() => (t!("Watched folder")),
                None if self.first.source_document.is_some() => "Stripe",
                None if self.first.copy.is_some() => (t!("The invoice itself is not affected")),
                None => (seller(self.first).map_or("", TaxId::as_str)),
            }
            @if request.is_operator() { " · " (self.first.client) }
        }
    }

    /// The button that leads to where it can be put right, if that is one place.
    pub fn remedy(&self, request: &PageRequest) -> Markup {
        let it = self.first;
        let credential = seller(it)
            .and_then(|seller| admin::credential_remedy(request, &it.code, &it.client, it.channel?, seller));
        credential.unwrap_or_else(|| {
            html! {
                @if let [invoice] = self.invoices[..] {
                    a .button.small href=(invoices::address(invoice.id)) { (t!("Open the invoice")) }
                } @else if let [document] = self.documents[..] {
                    a .button.small href=(stripe::address(document)) { (t!("Open the document")) }
                } @else if let [file] = self.files[..] {
                    a .button.small href=(folders::address(file)) { (t!("Open the file")) }
                } @else if it.folder.is_some() {
                    a .button.small href=(folders::PATH) { (t!("Open the folders")) }
                }
            }
        })
    }
}

fn seller(entry: &CareEntry) -> Option<&TaxId> {
    let of_invoice = entry.invoice.as_ref().and_then(|invoice| invoice.seller.tax_id.as_ref());
    of_invoice.or(entry.credential.as_ref().map(|credential| &credential.seller))
}
