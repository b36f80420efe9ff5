//! One client's month, and what a person can do about it.

use kwit_engine::{Acceptance, MonthEnd, MonthEndNote, Scope, Undelivered, UndeliveredKind};
use maud::{Markup, html};

use super::{
    ACCEPT, CHECK, PATH, REFRESH_SECONDS, REGISTER, address, badge, month, month_name, month_select,
};
use crate::console::{
    Result, care, invoices,
    session::PageRequest,
    ui::{self, Done, Input, Screen, Tone, time, words},
};

pub(super) async fn check(request: PageRequest) -> Result<Done> {
    let books = request.engine.books(request.tenant(Scope::Submit)?);
    let report = books.check_month(request.form.parse("client")?, month(&request)?).await?;
    let message = match report.checks.iter().any(|it| it.running) {
        true => "Kwit asks the network as soon as its limits allow.",
        false => "The network cannot be asked. The report says why.",
    };
    Ok(Done::new(address(PATH, &report.client, report.month, &[]), message))
}

pub(super) async fn accept(request: PageRequest) -> Result<Done> {
    let (books, form) = (request.engine.books(request.tenant(Scope::Admin)?), &request.form);
    let accepted = !form.has("take_back");
    let acceptance = Acceptance {
        items: form.all("item").map(str::to_owned).collect(),
        accepted,
        decision: request.decision(),
    };
    let report = books.accept(form.parse("client")?, month(&request)?, acceptance).await?;
    let message = if accepted { "Accepted, with your note." } else { "It is open again." };
    Ok(Done::new(address(PATH, &report.client, report.month, &[]), message))
}

pub(super) fn screen(request: &PageRequest, it: &MonthEnd) -> Screen {
    let counts = it.counts;
    let body = html! {
        form .card.filters.short action=(PATH) {
            input type="hidden" name="client" value=(it.client);
            (month_select(request, it.month))
            div .row { button .primary { "Show" } }
        }
        @for reason in &it.reasons {
            (ui::notice(Tone::Warn, html! { p { strong { (ui::prose(&reason.message)) } } p { (ui::prose(&reason.next_step)) } }))
        }
        (ui::card("What is known", known(request, it)))
        @if counts.undelivered > 0 {
            (ui::card("Undelivered", html! {
                (ui::table([("Number", "name"), ("Issued", ""), ("Status", ""), ("Cause", "text")], it.undelivered.iter().map(undelivered)))
                (rest(counts.undelivered, it.undelivered.len()))
            }))
        }
        @if counts.filed_elsewhere > 0 { (ui::card("Filed elsewhere", filed_elsewhere(request, it))) }
        @if counts.number_gaps > 0 { (ui::card("Gaps in the numbering", gaps(request, it))) }
    };
    let register = |side| address(REGISTER, &it.client, it.month, &[("side", side)]);
    let tools = html! {
        a .button href=(register("sales")) { "Sales register" }
        a .button href=(register("purchases")) { "Purchase register" }
        a .button href=(address(PATH, &it.client, it.month, &[("format", "xlsx")])) { "Export workbook" }
    };
    Screen::new(format!("{}, {}", it.client, month_name(it.month)), body)
        .lead(badge(it))
        .tools(tools)
        .refreshed(it.checking.then_some(REFRESH_SECONDS))
}

fn known(request: &PageRequest, it: &MonthEnd) -> Markup {
    let until = |at: Option<jiff::Timestamp>, otherwise| {
        at.map_or(html! { (otherwise) }, |at| html! { "Up to " (time::moment(at)) })
    };
    html! {
        dl {
            (ui::fact("Delivered", Some(words::count(it.counts.delivered, "invoice"))))
            @for check in &it.checks {
                (ui::fact(
                    &format!("Compared with {}", words::network(&request.engine, check.channel)),
                    Some(html! { (until(check.checked_until, "Not yet")) small { (check.taxpayer) } }),
                ))
            }
            @if it.checks.is_empty() {
                (ui::fact("Filed elsewhere", Some("Not known: none of this client's networks lists a seller's invoices.")))
            }
            (ui::fact("Purchases fetched", Some(until(it.purchases_until, "Not fetched"))))
        }
        @if request.may(Scope::Submit) && !it.checks.is_empty() {
            form .row method="post" action=(CHECK) { (subject(request, it)) button { "Check again now" } }
        }
    }
}

fn undelivered(it: &Undelivered) -> [Markup; 4] {
    let page = match it.kind {
        UndeliveredKind::Invoice => format!("{}/{}", invoices::PATH, it.id),
        _ => care::PATH.to_owned(),
    };
    [
        html! { a .title href=(page) { (it.number.as_ref().unwrap_or(&it.id)) } },
        it.issue_date.map(time::day).unwrap_or_default(),
        it.state.parse().map_or_else(|_| ui::badge(Tone::Warn, ui::prose(it.state)), words::state),
        it.problem.as_ref().map(|problem| ui::prose(&problem.message)).unwrap_or_default(),
    ]
}

fn filed_elsewhere(request: &PageRequest, report: &MonthEnd) -> Markup {
    let rows = report.filed_elsewhere.iter().map(|it| {
        [
            html! { (it.number.as_deref().unwrap_or_default()) small { (it.network_id) } },
            time::day(it.issue_date),
            words::party(&it.buyer),
            html! { @if let Some((total, currency)) = it.total.zip(it.currency.as_ref()) { (words::money(total, currency)) } },
            word(request, report, &it.network_id, it.accepted.as_ref()),
        ]
    });
    html! {
        p .quiet { "The network holds these under the client's tax id, and Kwit did not send them. The sales register sums them too." }
        (ui::table([("Number", "name"), ("Issued", ""), ("Buyer", "text"), ("Total", "figure"), ("", "text")], rows))
        (rest(report.counts.filed_elsewhere, report.filed_elsewhere.len()))
    }
}

fn gaps(request: &PageRequest, report: &MonthEnd) -> Markup {
    let rows = report.number_gaps.iter().map(|it| {
        [
            html! { (it.first) @if it.count > 1 { " to " (it.last) } small { (it.taxpayer) } },
            html! { (words::number(it.count)) },
            word(request, report, &it.first, it.accepted.as_ref()),
        ]
    });
    html! {
        p .quiet { "No invoice has these numbers. Kwit works the series out from the numbers themselves." }
        (ui::table([("Missing", "name"), ("Numbers", "figure"), ("", "text")], rows))
        (rest(report.counts.number_gaps, report.number_gaps.len()))
    }
}

/// A person's word on an item, or the form to give it.
fn word(request: &PageRequest, report: &MonthEnd, item: &str, accepted: Option<&MonthEndNote>) -> Markup {
    html! {
        @if let Some(it) = accepted {
            p { (ui::badge(Tone::Good, "Accepted")) " " (it.note) small { (it.by) " · " (time::moment(it.at)) } }
        }
        @if request.may(Scope::Admin) {
            details {
                summary { (if accepted.is_some() { "Take back" } else { "Accept" }) }
                form .stack method="post" action=(ACCEPT) {
                    (subject(request, report))
                    input type="hidden" name="item" value=(item);
                    @if accepted.is_some() { button name="take_back" value="yes" { "Open it again" } }
                    @else { (Input::new("note", "Why is it in order?").required()) button .primary { "Accept it" } }
                }
            }
        }
    }
}

fn subject(request: &PageRequest, it: &MonthEnd) -> Markup {
    html! {
        (request.token())
        input type="hidden" name="client" value=(it.client);
        input type="hidden" name="month" value=(it.month);
    }
}

fn rest(all: u64, shown: usize) -> Markup {
    html! { @if all > shown as u64 { p .quiet { "These are the first " (shown) " of " (words::number(all)) "." } } }
}
