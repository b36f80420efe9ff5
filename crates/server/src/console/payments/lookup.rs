//! For a seller: the invoices that a title on its bank statement names.

use kwit_engine::{QuotedInvoice, Scope};
use maud::html;

use super::LOOKUP;
use crate::console::{
    Result,
    session::PageRequest,
    ui::{self, Input, Screen, words},
};

pub(super) async fn show(request: PageRequest) -> Result<Screen> {
    let (tenant, form) = (request.tenant(Scope::Read)?, &request.form);
    let clients = request.client_choices().await?;
    let found = match form.get("title") {
        Some(title) => request.engine.payments(tenant).look_up(form.parse("client")?, title).await,
        None => Ok(Vec::new()),
    };
    let row = |it: &QuotedInvoice| {
        let money = |amount| html! { @if let Some(amount) = amount { (words::money(amount, it.currency.as_deref().unwrap_or_default())) } };
        [
            html! {
                @match it.invoice_id.zip(it.number.as_ref()) {
                    Some((id, number)) => a .title href={ "/console/invoices/" (id) } { (number) },
                    None => span .quiet { (t!("Not sent through Kwit")) },
                }
                small { (it.network_id) }
            },
            money(it.total),
            money(it.amount),
        ]
    };
    let body = html! {
        form .card.filters role="search" action=(LOOKUP) {
            (Input::new("title", t!("Title, KSeF number or collective identifier")).required().kept(form))
            (ui::client_select(form, &clients, None))
            div .row { button .primary { (t!("Look up")) } }
        }
        @if let Ok(found @ [_, ..]) = found.as_deref() {
            section .card { (ui::table([(t!("Invoice"), "name"), (t!("Total"), "figure"), (t!("Paid, by the payer's word"), "figure")], found.iter().map(row))) }
        }
    };
    let screen =
        Screen::new(t!("Look up a title"), body).lead(t!("Find which of your own invoices a transfer pays."));
    Ok(match found {
        Ok(_) => screen,
        Err(error) => screen.after(error.into()),
    })
}
