//! The payment list.

use kwit_core::{ClientId, Finding};
use kwit_engine::{Payment, PaymentCounts, PaymentState, Scope};
use maud::{Markup, html};

use super::{EXPORT, LOOKUP, PATH, amount, copyable, filter, settles_field, view, view_fields};
use crate::console::{
    Result, inbox,
    session::PageRequest,
    ui::{self, Input, Screen, Tone, time, words},
};

pub(super) async fn screen(request: &PageRequest) -> Result<Screen> {
    let (tenant, filter) = (request.tenant(Scope::Read)?, filter(&request.form)?);
    let (clients, state) = (request.client_choices().await?, filter.state);
    let list = request.engine.payments(tenant).list(filter, request.paging()).await?;
    let body = html! {
        (tabs(request, state, list.apart))
        (search_form(request, &clients, state))
        @if list.items.is_empty() {
            section .card { (ui::empty("There is nothing here.")) }
        } @else {
            form .card method="post" action=(PATH) {
                (request.token())
                (view_fields(&request.form))
                (rows(request, &list.items))
                @if request.may(Scope::Submit) { (buttons(state)) }
            }
        }
        (ui::pager(request, PATH, list.next.as_deref()))
    };
    let tools = html! {
        a .button href=(LOOKUP) { "Look up a title" }
        @if !list.items.is_empty() {
            @for (format, name) in [("xlsx", "Export workbook"), ("csv", "Export CSV")] {
                a .button href=(view(&request.form).with("cursor", None).with("format", Some(format)).link(EXPORT)) { (name) }
            }
        }
    };
    let lead = match state {
        PaymentState::ToPay => "What is still due to suppliers after corrections, the first to be due first.",
        PaymentState::OnHold => "Purchases that need your decision before they are paid.",
        PaymentState::NotByTransfer => "These name direct debit, a card or cash. Mark each once it is paid.",
        PaymentState::OwedBack => "What suppliers owe back. Mark each once it has come, or has been set off.",
    };
    Ok(Screen::new("Payments", body).lead(lead).tools(tools))
}

fn tabs(request: &PageRequest, shown: PaymentState, counts: PaymentCounts) -> Markup {
    let tabs = [
        (PaymentState::ToPay, "To pay", None),
        (PaymentState::OnHold, "On hold", Some(counts.on_hold)),
        (PaymentState::NotByTransfer, "Not by transfer", Some(counts.not_by_transfer)),
        (PaymentState::OwedBack, "Owed back", Some(counts.owed_back)),
    ];
    let first_page = view(&request.form).with("cursor", None);
    html! {
        nav .tabs aria-label="States" {
            @for (state, name, count) in tabs {
                a href=(first_page.with("state", Some(state.as_str())).link(PATH)) aria-current=[(state == shown).then_some("page")] {
                    (name) @if let Some(count) = count { " (" (words::number(count)) ")" }
                }
            }
        }
    }
}

fn search_form(request: &PageRequest, clients: &[ClientId], state: PaymentState) -> Markup {
    let form = &request.form;
    html! {
        form .card.filters.short role="search" action=(PATH) {
            (Input::new("seller", "Seller's tax id").kept(form))
            input type="hidden" name="state" value=(state);
            (ui::client_select(form, clients, Some("All")))
            (Input::new("due_to", "Due by").kind("date").kept(form))
            div .row { button .primary { "Search" } }
        }
    }
}

fn buttons(state: PaymentState) -> Markup {
    html! {
        div .row {
            button type="button" data-tick-all { "Tick all" }
            button .primary name="action" value="paid" { "Mark as paid" }
            button name="action" value="booked" { "Mark as booked" }
            @if state == PaymentState::ToPay { button name="action" value="identifier" { "Pay in one transfer" } }
        }
    }
}

fn rows(request: &PageRequest, payments: &[Payment]) -> Markup {
    let columns = [
        ("Invoice", "name"),
        ("Due", ""),
        ("Payee", "name"),
        ("Amount", "figure"),
        ("Account and title", "text"),
    ];
    let today = time::local(request.engine.now()).date();
    let row = |it: &Payment| {
        let (id, number) = (it.id.to_string(), it.number.as_deref().unwrap_or("No number"));
        [
            html! {
                div .check {
                    @if request.may(Scope::Submit) {
                        input type="checkbox" name="invoice" value=(id) aria-label={ "Select " (number) }
                            checked[request.form.all("invoice").any(|ticked| ticked == id)];
                        (settles_field(it.id, &it.settles))
                    }
                    div {
                        a .title href=(inbox::address(it.id)) { (number) }
                        @if it.settles.len() > 1 { small { "with " (words::count(it.settles.len() as u64 - 1, "other document")) } }
                        @if request.is_operator() { small { (it.client) } }
                    }
                }
            },
            html! {
                @if let Some(day) = it.due_date {
                    (time::day(day))
                    @if day < today { span .badges { (ui::badge(Tone::Bad, "Overdue")) } }
                }
            },
            html! { (it.payee.as_deref().unwrap_or("Not named")) @if let Some(id) = &it.seller.tax_id { small { (id) } } },
            html! { (amount(&it.transfer)) @if it.transfer.split_payment { (ui::badge(Tone::Info, "Split payment")) } },
            html! {
                @if let Some(account) = &it.account { (copyable(&format!("account-{id}"), "account", account)) }
                @if let Some(title) = &it.transfer.title { (copyable(&format!("title-{id}"), "title", title)) }
                @if let Some(vat) = &it.transfer.vat_transfer { (copyable(&format!("vat-{id}"), "VAT's title", &vat.title)) }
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
                summary { (words::count(warnings.len() as u64, "warning")) }
                (ui::findings(warnings))
            }
        }
    }
}
