//! One client's month, and what a person can do about it.

use kwit_engine::{Acceptance, MonthEnd, MonthEndNote, Scope, Undelivered, UndeliveredKind};
use maud::{Markup, html};

use super::{
    ACCEPT, CHECK, PATH, REFRESH_SECONDS, REGISTER, address, badge, month, month_name, month_select, notice,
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
        true => t!("Kwit asks the network as soon as its limits allow."),
        false => t!("The network cannot be asked. The report says why."),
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
    let message = if accepted { t!("Accepted, with your note.") } else { t!("It is open again.") };
    Ok(Done::new(address(PATH, &report.client, report.month, &[]), message))
}

pub(super) fn screen(request: &PageRequest, it: &MonthEnd) -> Screen {
    let counts = it.counts;
    let body = html! {
        form .card.filters.short action=(PATH) {
            input type="hidden" name="client" value=(it.client);
            (month_select(request, it.month))
            div .row { button .primary { (t!("Show")) } }
        }
        @for reason in it.reasons.iter().chain(&it.cautions) { (notice(reason)) }
        (ui::card(t!("What is known"), known(request, it)))
        @if counts.undelivered > 0 {
            (ui::card(t!("Undelivered"), html! {
                (ui::table([(t!("Number"), "name"), (t!("Issued"), ""), (t!("Status"), ""), (t!("Cause"), "text")], it.undelivered.iter().map(undelivered)))
                (rest(counts.undelivered, it.undelivered.len()))
            }))
        }
        @if counts.filed_elsewhere > 0 { (ui::card(t!("Filed elsewhere"), filed_elsewhere(request, it))) }
        @if counts.number_gaps > 0 { (ui::card(t!("Gaps in the numbering"), gaps(request, it))) }
    };
    let register = |side| address(REGISTER, &it.client, it.month, &[("side", side)]);
    let tools = html! {
        a .button href=(register("sales")) { (t!("Sales register")) }
        a .button href=(register("purchases")) { (t!("Purchase register")) }
        a .button href=(address(PATH, &it.client, it.month, &[("format", "xlsx")])) { (t!("Export workbook")) }
    };
    Screen::new(format!("{}, {}", it.client, month_name(it.month)), body)
        .lead(badge(it))
        .tools(tools)
        .refreshed(it.checking.then_some(REFRESH_SECONDS))
}

fn known(request: &PageRequest, it: &MonthEnd) -> Markup {
    let until = |at: Option<jiff::Timestamp>, otherwise| {
        at.map_or(html! { (otherwise) }, |at| rich!("Up to {time}", time = time::moment(at)))
    };
    html! {
        dl {
            (ui::fact(t!("Delivered"), Some(html! {
                (words::invoices(it.counts.delivered))
                @if it.counts.only_relayed > 0 {
                    small { (t!("Only handed to a mail relay, with no proof that the buyer has them: {count}.", count = words::number(it.counts.only_relayed))) }
                }
            })))
            @for check in &it.checks {
                (ui::fact(
                    &t!("Compared with {network}", network = words::network(&request.engine, check.channel)),
                    Some(html! { (until(check.checked_until, t!("Not yet"))) small { (check.taxpayer) } }),
                ))
            }
            @if it.checks.is_empty() {
                (ui::fact(t!("Filed elsewhere"), Some(t!("Not known: none of this client's networks lists a seller's invoices."))))
            }
            (ui::fact(t!("Purchases fetched"), Some(until(it.purchases_until, t!("Not fetched")))))
        }
        @if request.may(Scope::Submit) && !it.checks.is_empty() {
            form .row method="post" action=(CHECK) { (subject(request, it)) button { (t!("Check again now")) } }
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
        it.state.parse().map_or_else(|_| ui::badge(Tone::Warn, t!("Not taken in")), words::state),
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
        p .quiet { (t!("The network holds these under the client's tax id, and Kwit did not send them. The sales register sums them too.")) }
        (ui::table([(t!("Number"), "name"), (t!("Issued"), ""), (t!("Buyer"), "text"), (t!("Total"), "figure"), ("", "text")], rows))
        (rest(report.counts.filed_elsewhere, report.filed_elsewhere.len()))
    }
}

fn gaps(request: &PageRequest, report: &MonthEnd) -> Markup {
    let rows = report.number_gaps.iter().map(|it| {
        [
            html! { (it.first) @if it.count > 1 { " – " (it.last) } small { (it.taxpayer) } },
            html! { (words::number(it.count)) },
            word(request, report, &it.first, it.accepted.as_ref()),
        ]
    });
    html! {
        p .quiet { (t!("No invoice has these numbers. Kwit works the series out from the numbers themselves.")) }
        (ui::table([(t!("Missing"), "name"), (t!("Numbers"), "figure"), ("", "text")], rows))
        (rest(report.counts.number_gaps, report.number_gaps.len()))
    }
}

/// A person's word on an item, or the form to give it.
fn word(request: &PageRequest, report: &MonthEnd, item: &str, accepted: Option<&MonthEndNote>) -> Markup {
    html! {
        @if let Some(it) = accepted {
            p { (ui::badge(Tone::Good, t!("answer::Accepted"))) " " (it.note) small { (it.by) " · " (time::moment(it.at)) } }
        }
        @if request.may(Scope::Admin) {
            details {
                summary { (if accepted.is_some() { t!("Take back") } else { t!("answer::Accept") }) }
                form .stack method="post" action=(ACCEPT) {
                    (subject(request, report))
                    input type="hidden" name="item" value=(item);
                    @if accepted.is_some() { button name="take_back" value="yes" { (t!("Open it again")) } }
                    @else { (Input::new("note", t!("Why is it in order?")).required()) button .primary { (t!("Accept it")) } }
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
    html! { @if all > shown as u64 { p .quiet { (t!("These are the first {shown} of {all}.", shown = words::number(shown), all = words::number(all))) } } }
}
