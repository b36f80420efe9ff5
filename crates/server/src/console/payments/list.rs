//! The payment list.

use kwit_core::{ClientId, Finding};
use kwit_engine::{Payment, PaymentCounts, PaymentState, Scope};
use maud::{Markup, html};

use super::{EXPORT, LOOKUP, PATH, amount, copyable, filter, settles_field, view};
use crate::console::{
    Result, inbox,
    session::PageRequest,
    ui::{self, Input, Screen, Tone, time},
};

pub(super) async fn screen(request: &PageRequest) -> Result<Screen> {
    let (tenant, filter) = (request.tenant(Scope::Read)?, filter(&request.form)?);
    let (clients, state) = (request.client_choices().await?, filter.state);
    let list = request.engine.payments(tenant).list(filter.clone(), request.paging()).await?;
    let totals = request.engine.payments(tenant).totals(filter).await?;
    let body = html! {
        (tabs(request, state, list.apart))
        (search_form(request, &clients, state))
        @if list.items.is_empty() {
            section .card { (ui::empty_list(request, t!("There is nothing here."))) }
        } @else {
            form .card method="post" action=(PATH) {
                (request.token())
                (view(&request.form).hidden())
                (ui::totals(totals.as_ref(), |count| t!("Not in the sum: {count} with no known amount.", count)))
                (rows(request, &list.items))
                @if request.may(Scope::Submit) { (buttons(state)) }
            }
        }
        (ui::pager(&view(&request.form), PATH, list.next.as_deref()))
    };
    let tools = html! {
        a .button href=(LOOKUP) { (t!("Look up a title")) }
        @if !list.items.is_empty() { (ui::exports(&view(&request.form), EXPORT)) }
    };
    let lead = match state {
        PaymentState::ToPay => {
            t!("What is still due to suppliers after corrections, the first to be due first.")
        }
        PaymentState::OnHold => t!("Purchases that need your decision before they are paid."),
        PaymentState::NotByTransfer => {
            t!("These name direct debit, a card or cash. Mark each once it is paid.")
        }
        PaymentState::OwedBack => {
            t!("What suppliers owe back. Mark each once it has come, or has been set off.")
        }
    };
    Ok(Screen::new(t!("Payments"), body).lead(lead).tools(tools).at(view(&request.form).link(PATH)))
}

fn tabs(request: &PageRequest, shown: PaymentState, counts: PaymentCounts) -> Markup {
    let tabs = [
        (PaymentState::ToPay, t!("To pay"), None),
        (PaymentState::OnHold, t!("On hold"), Some(counts.on_hold)),
        (PaymentState::NotByTransfer, t!("Not by transfer"), Some(counts.not_by_transfer)),
        (PaymentState::OwedBack, t!("Owed back"), Some(counts.owed_back)),
    ];
    let first_page = view(&request.form).with("cursor", None);
    let tab = |(state, name, count): (PaymentState, _, _)| {
        (first_page.with("state", Some(state.as_str())).link(PATH), state == shown, name, count)
    };
    ui::tabs(t!("States"), tabs.map(tab))
}

fn search_form(request: &PageRequest, clients: &[ClientId], state: PaymentState) -> Markup {
    let form = &request.form;
    html! {
        form .card.filters.short role="search" action=(PATH) {
            (Input::new("seller", t!("Seller's tax id")).kept(form))
            input type="hidden" name="state" value=(state);
            (ui::client_select(form, clients, Some(t!("All clients"))))
            (Input::new("due_to", t!("Due by")).kind("date").kept(form))
            div .row { button .primary { (t!("Search")) } }
        }
    }
}

fn buttons(state: PaymentState) -> Markup {
    ui::bulk_bar(html! {
        button .small.primary name="action" value="paid" { (t!("Mark as paid")) }
        button .small name="action" value="booked" { (t!("Mark as booked")) }
        @if state == PaymentState::ToPay { button .small name="action" value="identifier" { (t!("Pay in one transfer")) } }
    })
}

fn rows(request: &PageRequest, payments: &[Payment]) -> Markup {
    let columns = [
        (t!("Invoice"), "name"),
        (t!("Due"), ""),
        (t!("Payee"), "name"),
        (t!("Amount"), "figure"),
        (t!("Account and title"), "text"),
    ];
    let today = time::local(request.engine.now()).date();
    let row = |it: &Payment| {
        let (id, number) = (it.id.to_string(), it.number.as_deref().unwrap_or(t!("No number")));
        [
            html! {
                div .check {
                    @if request.may(Scope::Submit) {
                        (ui::tick(&request.form, "invoice", &id, number))
                        (settles_field(it.id, &it.settles))
                    }
                    div {
                        a .title href=(inbox::address(it.id)) { (number) }
                        @if it.settles.len() > 1 { small { (t!("with {count} other {count:document|documents}", count = it.settles.len() - 1)) } }
                        @if request.is_operator() { small { (it.client) } }
                    }
                }
            },
            html! {
                @if let Some(day) = it.due_date {
                    (time::day(day))
                    @if day < today { span .badges { (ui::badge(Tone::Bad, t!("Overdue"))) } }
                }
            },
            html! { (it.payee.as_deref().unwrap_or(t!("Not named"))) @if let Some(id) = &it.seller.tax_id { small { (id) } } },
            html! { (amount(&it.transfer)) @if it.transfer.split_payment { (ui::badge(Tone::Info, t!("Split payment"))) } },
            html! {
                @if let Some(account) = &it.account { small { (t!("Account")) } (copyable(&format!("account-{id}"), t!("Account"), account)) }
                @else { small { (t!("The invoice names no account.")) } }
                @if let Some(title) = &it.transfer.title { small { (t!("Title")) } (copyable(&format!("title-{id}"), t!("Title"), title)) }
                @if let Some(vat) = &it.transfer.vat_transfer { small { (t!("Title for the VAT")) } (copyable(&format!("vat-{id}"), t!("Title for the VAT"), &vat.title)) }
                (warnings(&it.warnings, it.state))
            },
        ]
    };
    ui::table(columns, payments.iter().map(row))
}

/// Those that can cost money are never folded away.
fn warnings(warnings: &[Finding], state: PaymentState) -> Markup {
    let is_grave = |it: &Finding| {
        [
            "account-changed",
            "account-corrected",
            "other-account",
            "in-identifier",
            "identifier-outdated",
            "two-transfers",
        ]
        .contains(&it.rule.as_str())
    };
    html! {
        @if !warnings.is_empty() {
            details open[state == PaymentState::OnHold || warnings.iter().any(is_grave)] {
                summary { (t!("{count} {count:warning|warnings}", count = warnings.len())) }
                (ui::findings(warnings))
            }
        }
    }
}
