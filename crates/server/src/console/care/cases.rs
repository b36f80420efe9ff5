//! Entries with one cause are one thing to put right, however many invoices it holds up.

use kwit_core::{Invoice, InvoiceCopy, InvoiceResponse, TaxId};
use kwit_engine::{CareEntry, SourceDocument, WatchedFile};
use maud::{Markup, html};

use crate::console::{admin, folders, invoices, session::PageRequest};

pub(in crate::console) struct Case<'a> {
    /// The most urgent of its entries.
    pub first: &'a CareEntry,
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
                    case.invoices.extend(&entry.invoice);
                    case.documents.extend(&entry.source_document);
                    case.responses.extend(&entry.response);
                    case.copies.extend(&entry.copy);
                    case.files.extend(&entry.file);
                }
                None => cases.push(Self {
                    first: entry,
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

    pub fn whose(&self, request: &PageRequest) -> Markup {
        html! {
            @match self.invoices.first().and_then(|invoice| invoice.seller.name.as_ref()) {
                Some(name) => (name),
                None if self.first.file.is_some() || self.first.folder.is_some() => "Watched folder",
                None if self.first.copy.is_some() => "The invoice itself is not affected",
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
                    a .button.small href=(invoices::address(invoice.id)) { "Open the invoice" }
                } @else if let [file] = self.files[..] {
                    a .button.small href=(folders::address(file)) { "Open the file" }
                } @else if it.folder.is_some() {
                    a .button.small href=(folders::PATH) { "Open the folders" }
                }
            }
        })
    }
}

fn seller(entry: &CareEntry) -> Option<&TaxId> {
    let of_invoice = entry.invoice.as_ref().and_then(|invoice| invoice.seller.tax_id.as_ref());
    of_invoice.or(entry.credential.as_ref().map(|credential| &credential.seller))
}
