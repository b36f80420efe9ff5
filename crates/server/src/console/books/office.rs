//! One row for each client of an office.

use kwit_core::Month;
use kwit_engine::{MonthEnd, Page};
use maud::{Markup, html};

use super::{PATH, REFRESH_SECONDS, REGISTER, address, badge, month_name, month_select};
use crate::console::{
    form,
    session::PageRequest,
    ui::{self, Screen, time, words},
};

pub(super) fn screen(request: &PageRequest, month: Month, page: &Page<MonthEnd>) -> Screen {
    let columns = [
        (t!("Client"), "name"),
        (t!("Status"), ""),
        (t!("Delivered"), "figure"),
        (t!("Undelivered"), "figure"),
        (t!("Filed elsewhere"), "figure"),
        (t!("Gaps"), "figure"),
        (t!("Checked until"), ""),
        (t!("Workbooks"), ""),
    ];
    let body = html! {
        form .card.filters.short action=(PATH) { (month_select(request, month)) div .row { button .primary { (t!("Show")) } } }
        section .card {
            @if page.items.is_empty() { (ui::empty(t!("No client on this page has a month to close."))) }
            @else { (ui::table(columns, page.items.iter().map(row))) }
        }
        (ui::pager(&request.form, PATH, page.next.as_deref()))
    };
    let workbook = form::link(PATH, &[("month", &month.to_string()), ("format", "xlsx")]);
    Screen::new(t!("Month end"), body)
        .lead(t!("Whether all of {month} is filed, for each client.", month = month_name(month)))
        .tools(html! { a .button href=(workbook) { (t!("Export workbook")) } })
        .refreshed(page.items.iter().any(|it| it.checking).then_some(REFRESH_SECONDS))
}

fn row(it: &MonthEnd) -> [Markup; 8] {
    let counts = it.counts;
    let with_open = |all: u64, open: u64| html! { (words::number(all)) @if open < all { small { (t!("{count} open", count = words::number(open))) } } };
    let workbook = |side| address(REGISTER, &it.client, it.month, &[("side", side), ("format", "xlsx")]);
    [
        html! { a .title href=(address(PATH, &it.client, it.month, &[])) { (it.client) } },
        badge(it),
        html! { (words::number(counts.delivered)) },
        html! { (words::number(counts.undelivered)) },
        // A zero would say that there is nothing, when nobody has looked.
        match it.checked_until {
            None if counts.filed_elsewhere == 0 => html! { "–" },
            _ => with_open(counts.filed_elsewhere, counts.filed_elsewhere_open),
        },
        with_open(counts.number_gaps, counts.number_gaps_open),
        match it.checked_until {
            Some(at) => time::moment(at),
            None => html! { (if it.checks.is_empty() { t!("No network to ask") } else { t!("Not known") }) },
        },
        html! { a href=(workbook("sales")) { (t!("Sales")) } " · " a href=(workbook("purchases")) { (t!("Purchases")) } },
    ]
}
