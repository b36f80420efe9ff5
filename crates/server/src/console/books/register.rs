//! A register of sales or purchases, and its files.

use axum::response::{IntoResponse, Response};
use kwit_core::{Amount, VatCategory};
use kwit_engine::{Apart, Origin, RateSums, RegisterEntry, RegisterPage, RegisterQuery, Scope, Side};
use maud::{Markup, html};

use super::{PATH, REGISTER, address, download, month, month_name, month_select};
use crate::console::{
    Result, inbox, invoices,
    session::PageRequest,
    ui::{self, Failure, Input, Screen, Tone, time, words},
};

pub(super) async fn show(request: PageRequest) -> Result<Response> {
    let (books, form) = (request.engine.books(request.tenant(Scope::Read)?), &request.form);
    let query = RegisterQuery {
        client: form.parse("client")?,
        month: month(&request)?,
        side: form.parse("side")?.unwrap_or_default(),
        taxpayer: form.get("taxpayer").map(kwit_core::TaxId::new),
        numbered_after: form
            .parse("numbered_after")
            .map_err(|_| Failure::invalid("Write a date as year-month-day, such as 2027-01-25."))?,
        apart: form.has("apart"),
    };
    let shown = match form.parse("format")? {
        Some(format) => books.register_table(query.clone(), format).await.map(|(file, _)| download(file)),
        None => books
            .register(query.clone(), request.paging())
            .await
            .map(|it| screen(&request, &query, &it).into_response()),
    };
    match shown {
        // The form is where a taxpayer is named.
        Err(error) if error.slug() == "several-currencies" || error.slug() == "unknown-taxpayer" => {
            Ok(Screen::new("Register", filters(&request, &query)).after(error.into()).into_response())
        }
        shown => Ok(shown?),
    }
}

fn screen(request: &PageRequest, query: &RegisterQuery, page: &RegisterPage) -> Screen {
    let (totals, whole) = (&page.totals, request.form.with("cursor", None));
    let title = if page.side == Side::Sales { "Sales" } else { "Purchases" };
    let party = if page.side == Side::Sales { "Buyer" } else { "Supplier" };
    let columns = [
        ("Number", "name"),
        ("Issued", ""),
        (party, "text"),
        ("Net", "figure"),
        ("VAT", "figure"),
        ("Gross", "figure"),
        ("", ""),
    ];
    let body = html! {
        (filters(request, query))
        @if totals.incomplete > 0 {
            (ui::notice(Tone::Warn, html! { p {
                "The totals lack amounts of " (words::count(totals.incomplete, "invoice")) " that cannot be converted or read. They are marked below."
            } }))
        }
        @if query.apart {
            (ui::notice(Tone::Info, html! { p {
                "These are not summed. An undelivered invoice that the buyer already has may still belong in the return. "
                a href=(whole.with("apart", None).link(REGISTER)) { "Show the summed ones" }
            } }))
        } @else {
            @if totals.apart > 0 {
                (ui::notice(Tone::Warn, html! { p {
                    "Not summed: " (words::count(totals.apart, "invoice")) ". "
                    a href=(whole.with("apart", Some("yes")).link(REGISTER)) { "Show them" }
                } }))
            }
            (ui::card(&format!("Totals of {}", words::count(totals.invoices, "invoice")), sums(page)))
        }
        section .card {
            @if page.items.is_empty() { (ui::empty("There are no such invoices.")) }
            @else { (ui::table(columns, page.items.iter().map(|it| row(it, &totals.currency)))) }
        }
        (ui::pager(request, REGISTER, page.next.as_deref()))
    };
    let file = |format| whole.with("format", Some(format)).link(REGISTER);
    Screen::new(format!("{title} of {}, {}", page.client, month_name(page.month)), body)
        .lead(html! { a href=(address(PATH, &page.client, page.month, &[])) { "See whether the month is complete" } })
        .tools(html! { a .button.primary href=(file("xlsx")) { "Export workbook" } a .button href=(file("csv")) { "Export CSV" } })
}

fn filters(request: &PageRequest, query: &RegisterQuery) -> Markup {
    let form = &request.form;
    html! {
        form .card.filters.short action=(REGISTER) {
            @if let Some(client) = &query.client { input type="hidden" name="client" value=(client); }
            (ui::select(form, "side", "Register", [("sales", "Sales"), ("purchases", "Purchases")]))
            (month_select(request, query.month))
            (Input::new("taxpayer", "Only this tax id").kept(form))
            (Input::new("numbered_after", "Numbered after").kind("date").kept(form))
            div .row { button .primary { "Show" } }
        }
    }
}

fn sums(page: &RegisterPage) -> Markup {
    let (all, money) = (&page.totals.sums, |amount| html! { (words::money(amount, &page.totals.currency)) });
    let by_rate = page.breakdown.iter().flat_map(|it| &it.by_rate);
    let rows =
        by_rate.map(|it| [html! { (rate_name(it)) (it.caution()) }, money(it.net), money(it.vat), html! {}]);
    let total = [html! { strong { "Total" } }, money(all.net), money(all.vat), money(all.gross)];
    let receipts = page.breakdown.iter().map(|it| &it.for_receipts).filter(|it| !it.gross.is_zero());
    let receipts = receipts
        .map(|it| [html! { "Of which for receipts (FP)" }, money(it.net), money(it.vat), money(it.gross)]);
    ui::table(
        [("Rate", "name"), ("Net", "figure"), ("VAT", "figure"), ("Gross", "figure")],
        rows.chain([total]).chain(receipts),
    )
}

fn rate_name(it: &RateSums) -> Markup {
    let percent = it.rate.filter(|rate| !rate.is_zero()).map(|rate| format!("{rate}%")).unwrap_or_default();
    match it.category {
        Some(VatCategory::Standard) if !percent.is_empty() => html! { (percent) },
        category => ui::prose(&format!(
            "{} {percent}",
            category.map_or("other", VatCategory::as_str).replace("eu", "EU").replace('_', " ")
        )),
    }
}

fn row(it: &RegisterEntry, currency: &str) -> [Markup; 7] {
    let money = |amount: Option<Amount>| html! { (amount.map_or("Not known".to_owned(), |it| words::money(it, currency))) };
    let (number, list) = (
        it.number.as_deref().unwrap_or("No number"),
        if it.origin == Origin::Sent { invoices::PATH } else { inbox::PATH },
    );
    let own = it.total.zip(it.currency.as_ref()).filter(|(_, own)| *own != currency);
    let apart = it.apart.map(|apart| match (apart, it.state) {
        (Apart::Duplicate, _) => ui::badge(Tone::Plain, "Summed once already"),
        (Apart::OtherBuyer, _) => ui::badge(Tone::Plain, "Not its purchase"),
        (_, Some(state)) => words::state(state),
        (apart, None) => ui::badge(Tone::Plain, ui::prose(apart.as_str())),
    });
    [
        html! {
            @if let Some(id) = &it.id { a .title href={ (list) "/" (id) } { (number) } } @else { (number) }
            @if let Some(network_id) = &it.network_id { small { (network_id) } }
            @for original in it.corrects.iter().take(3) { small { "Corrects " (original.number) } }
        },
        html! { (time::day(it.issue_date)) @if let Some(day) = it.sale_date { small { "Sold " (time::day(day)) } } },
        words::party(&it.party),
        money(it.sums.net),
        money(it.sums.vat),
        html! { (money(it.sums.gross)) @if let Some((total, own)) = own { small { (words::money(total, own)) } } },
        html! { span .badges {
            (apart.unwrap_or_default())
            @for remark in &it.remarks { (ui::badge(Tone::Warn, ui::prose(&remark.replace('-', " ").replace("jpk", "JPK").replace("vat", "VAT")))) }
        } },
    ]
}
