//! One transfer for several invoices.

use kwit_core::Id;
use kwit_engine::{IdentifiedInvoice, Scope};
use maud::html;

use super::{PATH, amount, copyable, settles_field, view, view_fields};
use crate::console::{
    Result, inbox,
    session::PageRequest,
    ui::{self, Screen, Tone, fact, time, words},
};

/// It answers the form itself, since sending that again gives the same identifier.
pub(super) async fn make(request: &PageRequest, ids: Vec<Id>) -> Result<Screen> {
    let it = request.engine.payments(request.tenant(Scope::Submit)?).identifier(ids).await?.item;
    let (transfer, currency) = (&it.transfer, it.transfer.currency.as_deref().unwrap_or_default());
    let row = |invoice: &IdentifiedInvoice| {
        [
            html! {
                a .title href=(inbox::address(invoice.id)) { (invoice.number.as_deref().unwrap_or("No number")) }
                small { (invoice.network_id) }
            },
            html! { (words::money(invoice.amount, currency)) },
        ]
    };
    let choice = transfer.split_title.as_deref().filter(|_| !transfer.split_payment);
    let facts = html! {
        dl {
            (fact("Payee", it.payee.as_deref()))
            (fact("Account", it.account.as_deref().map(|text| copyable("account", "account", text))))
            (fact("Amount", Some(amount(transfer))))
            (fact("Due", it.due_date.map(time::day)))
            (fact("Title", transfer.title.as_deref().map(|text| copyable("title", "title", text))))
            (fact("Or by split payment", choice.map(|text| copyable("split", "split-payment message", text))))
            (fact("Title for the VAT", transfer.vat_transfer.as_ref().map(|vat| copyable("vat", "VAT's title", &vat.title))))
        }
        form .row method="post" action=(PATH) {
            (request.token())
            (view_fields(&request.form))
            @if let Some(first) = it.invoices.first() {
                input type="hidden" name="invoice" value=(first.id);
                (settles_field(first.id, &it.settles))
            }
            button .primary name="action" value="paid" { "Mark them as paid" }
            a .button href=(view(&request.form).link(PATH)) { "Back to the list" }
        }
    };
    let body = html! {
        @if !it.warnings.is_empty() {
            (ui::notice(Tone::Warn, html! { p { strong { "Before you pay" } } (ui::findings(&it.warnings)) }))
        }
        div .columns {
            (ui::card("Transfer", facts))
            (ui::card("Invoices", ui::table([("Invoice", "name"), ("Amount", "figure")], it.invoices.iter().map(row))))
        }
    };
    Ok(Screen::new("One transfer", body)
        .lead(html! { "Collective identifier " code .selectable { (it.identifier) } }))
}
