//! A register of sales or purchases, and its files.

use axum::response::{IntoResponse, Response};
use kwit_core::{Amount, Problem, VatCategory};
use kwit_engine::{Apart, Origin, RateSums, RegisterEntry, RegisterPage, RegisterQuery, Scope, Side};
use maud::{Markup, html};

use super::{PATH, REGISTER, address, download, month, month_name, month_select, notice};
use crate::console::{
    Result, inbox, invoices,
    session::PageRequest,
    ui::{self, Input, Screen, Tone, names, time, words},
};

pub(super) async fn show(request: PageRequest) -> Result<Response> {
    let (books, form) = (request.engine.books(request.tenant(Scope::Read)?), &request.form);
    let query = RegisterQuery {
        client: form.parse("client")?,
        month: month(&request)?,
        side: form.parse("side")?.unwrap_or_default(),
        taxpayer: form.get("taxpayer").map(kwit_core::TaxId::new),
        numbered_after: form.date("numbered_after")?,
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
        Err(error)
            if ["several-currencies", "several-taxpayers", "unknown-taxpayer"].contains(&error.slug()) =>
        {
            Ok(Screen::new(t!("Register"), filters(&request, &query)).after(error.into()).into_response())
        }
        shown => Ok(shown?),
    }
}

fn screen(request: &PageRequest, query: &RegisterQuery, page: &RegisterPage) -> Screen {
    let (totals, whole) = (&page.totals, request.form.with("cursor", None));
    let title = if page.side == Side::Sales { t!("Sales") } else { t!("Purchases") };
    let party = if page.side == Side::Sales { t!("Buyer") } else { t!("Supplier") };
    let columns = [
        (t!("Number"), "name"),
        (t!("Issued"), ""),
        (party, "text"),
        (t!("Net"), "figure"),
        ("VAT", "figure"),
        (t!("Gross"), "figure"),
        ("", ""),
    ];
    let body = html! {
        (filters(request, query))
        @if totals.incomplete > 0 {
            (ui::notice(Tone::Warn, html! { p {
                (t!("The totals lack amounts of {count} {count:invoice|invoices} that cannot be converted or read. They are marked below.", count = words::number(totals.incomplete)))
            } }))
        }
        @if totals.replacements > 0 {
            (ui::notice(Tone::Warn, html! { p {
                (t!("Corrected invoices that are taken to replace their originals: {count}. Only the difference is summed, or the whole if the original is in no register. Check that each states the whole sale.", count = words::number(totals.replacements)))
            } }))
        }
        @for caution in &totals.left_out.cautions() { (notice(caution)) }
        @if query.apart {
            (ui::notice(Tone::Info, html! { p {
                (t!("These are not summed. An undelivered invoice that the buyer already has may still belong in the return.")) " "
                a href=(whole.with("apart", None).link(REGISTER)) { (t!("Show the summed ones")) }
            } }))
        } @else {
            @if totals.apart > 0 {
                (ui::notice(Tone::Warn, html! { p {
                    (t!("Not summed: {invoices}.", invoices = words::invoices(totals.apart))) " "
                    a href=(whole.with("apart", Some("yes")).link(REGISTER)) { (t!("Show them")) }
                } }))
            }
            (ui::card(&t!("Totals of {count} {count:invoice|invoices}", count = words::number(totals.invoices)), sums(page)))
        }
        section .card {
            @if page.items.is_empty() { (ui::empty_list(request, t!("There are no such invoices."))) }
            @else { (ui::table(columns, page.items.iter().map(|it| row(it, &totals.currency)))) }
        }
        (ui::pager(&request.form, REGISTER, page.next.as_deref()))
    };
    Screen::new(t!("{title} of {client}, {month}", title, client = page.client, month = month_name(page.month)), body)
        .lead(html! { a href=(address(PATH, &page.client, page.month, &[])) { (t!("See whether the month is complete")) } })
        .tools(ui::exports(&whole, REGISTER))
}

fn filters(request: &PageRequest, query: &RegisterQuery) -> Markup {
    let form = &request.form;
    html! {
        form .card.filters.short action=(REGISTER) {
            @if let Some(client) = &query.client { input type="hidden" name="client" value=(client); }
            (ui::select(form, "side", t!("Register"), [("sales", t!("Sales")), ("purchases", t!("Purchases"))]))
            (month_select(request, query.month))
            (Input::new("taxpayer", t!("Only this tax id")).kept(form))
            (Input::new("numbered_after", t!("Given its network number after")).kind("date").kept(form))
            div .row { button .primary { (t!("Show")) } }
        }
    }
}

fn sums(page: &RegisterPage) -> Markup {
    let (all, money) = (&page.totals.sums, |amount| html! { (words::money(amount, &page.totals.currency)) });
    let by_rate = page.breakdown.iter().flat_map(|it| &it.by_rate);
    let rows = by_rate.map(|it| [rate_name(it), money(it.net), money(it.vat), html! {}]);
    let total = [html! { strong { (t!("sum::Total")) } }, money(all.net), money(all.vat), money(all.gross)];
    let receipts = page.breakdown.iter().map(|it| &it.for_receipts).filter(|it| !it.gross.is_zero());
    let receipts = receipts.map(|it| {
        [html! { (t!("Of which for receipts (FP)")) }, money(it.net), money(it.vat), money(it.gross)]
    });
    ui::table(
        [(t!("Rate"), "name"), (t!("Net"), "figure"), ("VAT", "figure"), (t!("Gross"), "figure")],
        rows.chain([total]).chain(receipts),
    )
}

fn rate_name(it: &RateSums) -> Markup {
    let percent = it.rate.filter(|rate| !rate.is_zero()).map(|rate| words::decimal(rate) + "%");
    html! {
        @if it.category != Some(VatCategory::Standard) || percent.is_none() { (names::vat_category(it.category)) " " }
        (percent.unwrap_or_default())
        // A sum of nothing but unknown amounts looks like a true zero.
        @if it.incomplete > 0 { small { (t!("{count} {count:invoice is|invoices are} missing", count = words::number(it.incomplete))) } }
    }
}

/// Any other is the code of the invoice's problem, which its page explains.
fn remark_name(remark: &str) -> &'static str {
    match remark {
        "issued-offline" => t!("Issued offline"),
        "filed-elsewhere" => t!("Filed elsewhere"),
        "replacement" => t!("Only the difference is summed"),
        "replacement-in-full" => t!("Replaces an invoice that is in no register"),
        "not-converted" => t!("Not converted"),
        "no-vat-summary" => t!("No VAT summary"),
        "not-in-jpk" => t!("Not in the JPK columns"),
        "same-invoice-twice" => t!("Came twice"),
        "other-buyer" => t!("Another buyer"),
        "not-an-e-invoice" => t!("Not an e-invoice"),
        Problem::DISPUTED_BY_BUYER => t!("Disputed"),
        Problem::REFUSED_BY_BUYER => t!("Refused by the buyer"),
        _ => t!("Has a problem"),
    }
}

fn row(it: &RegisterEntry, currency: &str) -> [Markup; 7] {
    let money = |amount: Option<Amount>| html! { (amount.map_or(t!("Not known").to_owned(), |it| words::money(it, currency))) };
    let (number, list) = (
        it.number.as_deref().unwrap_or(t!("No number")),
        if it.origin == Origin::Sent { invoices::PATH } else { inbox::PATH },
    );
    let own = it.total.zip(it.currency.as_ref()).filter(|(_, own)| *own != currency);
    let apart = it.apart.map(|apart| match (apart, it.state) {
        (Apart::Duplicate, _) => ui::badge(Tone::Plain, t!("Summed once already")),
        (Apart::OtherBuyer, _) => ui::badge(Tone::Plain, t!("Not its purchase")),
        (_, Some(state)) => words::state(state),
        (Apart::Refused, None) => ui::badge(Tone::Plain, t!("answer::Refused")),
        (_, None) => ui::badge(Tone::Plain, t!("Not summed")),
    });
    [
        html! {
            @if let Some(id) = &it.id { a .title href={ (list) "/" (id) } { (number) } } @else { (number) }
            @if let Some(network_id) = &it.network_id { small { (network_id) } }
            @for original in it.corrects.iter().take(3) { small { (t!("Corrects {number}", number = original.number)) } }
        },
        html! { (time::day(it.issue_date)) @if let Some(day) = it.sale_date { small { (rich!("Sold {day}", day = time::day(day))) } } },
        words::party(&it.party),
        money(it.sums.net),
        money(it.sums.vat),
        html! { (money(it.sums.gross)) @if let Some((total, own)) = own { small { (words::money(total, own)) } } },
        html! { span .badges {
            (apart.unwrap_or_default())
            @for remark in &it.remarks { (ui::badge(Tone::Warn, remark_name(remark))) }
        } },
    ]
}
