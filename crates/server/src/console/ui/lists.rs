//! Tables, and what goes around a list: tabs, totals, pages, exports and buttons for the ticked rows.

use kwit_core::Locale;
use kwit_engine::{ListTotals, TableFormat};
use maud::{Markup, Render, html};

use super::{
    empty,
    words::{self, number},
};
use crate::console::{form::Form, reader, session::PageRequest};

/// `columns` are headings with their classes. Each cell repeats its heading, for a phone to show.
pub(in crate::console) fn table<const N: usize>(
    columns: [(&str, &str); N],
    rows: impl IntoIterator<Item = [Markup; N]>,
) -> Markup {
    html! {
        table {
            thead { tr { @for (heading, class) in columns {
                @if heading.is_empty() { td .blank {} } @else { th scope="col" class=(class) { (heading) } }
            } } }
            tbody {
                @for row in rows {
                    tr { @for ((heading, class), cell) in columns.iter().zip(row) {
                        td class=(class) data-label=(heading) { div { (cell) } }
                    } }
                }
            }
        }
    }
}

/// Each tab is its address, whether it is the one shown, its name, and perhaps a count.
pub(in crate::console) fn tabs<'a>(
    label: &str,
    tabs: impl IntoIterator<Item = (String, bool, &'a str, Option<u64>)>,
) -> Markup {
    html! {
        nav .tabs aria-label=(label) {
            @for (address, is_shown, name, count) in tabs {
                a href=(address) aria-current=[is_shown.then_some("true")] {
                    (name) @if let Some(count) = count { " " span .quiet { (number(count)) } }
                }
            }
        }
    }
}

/// A later page can empty while the first still has rows, so only the first may say that there are none.
pub(in crate::console) fn empty_list(request: &PageRequest, there_are_none: impl Render) -> Markup {
    match request.form.has("cursor") {
        true => empty(t!("This page is empty now. The list begins on its first page.")),
        false => empty(there_are_none),
    }
}

/// `view` has the list's filters.
pub(in crate::console) fn pager(view: &Form, path: &str, next: Option<&str>) -> Markup {
    let link = |cursor| view.with("cursor", cursor).link(path);
    html! {
        @if next.is_some() || view.has("cursor") {
            nav .pager aria-label=(t!("Pages")) {
                @if view.has("cursor") { a .button href=(link(None)) { (t!("First page")) } }
                @if next.is_some() { a .button rel="next" href=(link(next)) { (t!("Next page")) } }
            }
        }
    }
}

/// `left_out` says what is not in the sums, given how many that is.
pub(in crate::console) fn totals(totals: Option<&ListTotals>, left_out: impl Fn(String) -> String) -> Markup {
    let Some(it) = totals else {
        let most = number(ListTotals::MOST);
        return html! { p .totals { (t!("More than {most} invoices. Narrow the list to see what it adds up to.", most)) } };
    };
    html! {
        p .totals {
            strong { (words::invoices(it.count)) }
            @for (currency, &sum) in &it.sums { " · " (words::money(sum, currency)) }
            @if it.not_summed > 0 { small { (left_out(number(it.not_summed))) } }
        }
    }
}

/// The buttons that download a list whole. The CSV is the kind that a spreadsheet in the reader's language opens.
pub(in crate::console) fn exports(view: &Form, path: &str) -> Markup {
    let csv = if reader::locale() == Locale::Polish { TableFormat::PolishCsv } else { TableFormat::Csv };
    html! {
        @for (format, name) in [(TableFormat::Xlsx, t!("Export workbook")), (csv, t!("Export CSV"))] {
            a .button href=(view.with("cursor", None).with("format", Some(format.as_str())).link(path)) { (name) }
        }
    }
}

/// The box that picks a row. It stays ticked if the form is refused.
pub(in crate::console) fn tick(form: &Form, name: &str, value: &str, row: &str) -> Markup {
    html! {
        input type="checkbox" name=(name) value=(value) aria-label=(t!("Select {row}", row))
            checked[form.all(name).any(|it| it == value)];
    }
}

/// The buttons for the ticked rows. They stay in sight however long the list is.
pub(in crate::console) fn bulk_bar(buttons: Markup) -> Markup {
    html! { div .bulk { button .small type="button" data-tick-all { (t!("Tick all")) } (buttons) } }
}
