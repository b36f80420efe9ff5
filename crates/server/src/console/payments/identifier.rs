//! One transfer for several invoices.

use kwit_core::Id;
use kwit_engine::{IdentifiedInvoice, Scope};
use maud::html;

use super::{PATH, amount, copyable, settles_field, view};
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
                a .title href=(inbox::address(invoice.id)) { (invoice.number.as_deref().unwrap_or(t!("No number"))) }
                small { (invoice.network_id) }
            },
            html! { (words::money(invoice.amount, currency)) },
        ]
    };
    let choice = transfer.split_title.as_deref().filter(|_| !transfer.split_payment);
    let facts = html! {
        dl {
            (fact(t!("Payee"), it.payee.as_deref()))
            (fact(t!("Account"), it.account.as_deref().map(|text| copyable("account", t!("Account"), text))))
            (fact(t!("Amount"), Some(amount(transfer))))
            (fact(t!("Due"), it.due_date.map(time::day)))
            (fact(t!("Title"), transfer.title.as_deref().map(|text| copyable("title", t!("Title"), text))))
            (fact(t!("Or by split payment"), choice.map(|text| copyable("split", t!("Split payment"), text))))
            (fact(t!("Title for the VAT"), transfer.vat_transfer.as_ref().map(|vat| copyable("vat", t!("Title for the VAT"), &vat.title))))
        }
        form .row method="post" action=(PATH) {
            (request.token())
            (view(&request.form).hidden())
            @if let Some(first) = it.invoices.first() {
                input type="hidden" name="invoice" value=(first.id);
                (settles_field(first.id, &it.settles))
            }
            button .primary name="action" value="paid" { (t!("Mark them as paid")) }
            a .button href=(view(&request.form).link(PATH)) { (t!("Back to the list")) }
        }
    };
    let body = html! {
        @if !it.warnings.is_empty() {
            (ui::notice(Tone::Warn, html! { p { strong { (t!("Before you pay")) } } (ui::findings(&it.warnings)) }))
        }
        div .columns {
            (ui::card(t!("Transfer"), facts))
            (ui::card(t!("Invoices"), ui::table([(t!("Invoice"), "name"), (t!("Amount"), "figure")], it.invoices.iter().map(row))))
        }
    };
    Ok(Screen::new(t!("One transfer"), body)
        .lead(html! { (t!("Collective identifier")) " " code .selectable { (it.identifier) } }))
}
