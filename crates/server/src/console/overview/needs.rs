//! What needs a person: the most urgent of the care list, all of it in counts, and what is amiss beside it.

use std::cmp::Reverse;

use kwit_engine::{CareCounts, CareFilter, Paging, Scope, SideTroubles};
use maud::{Markup, html};

use crate::console::{
    Result, admin,
    care::{self, Case},
    form, inbox,
    session::PageRequest,
    ui::{self, Tone, time, words::number},
};

const ENTRIES: u32 = 100;
const CASES: usize = 3;
const CLIENTS: usize = 8;

pub(super) async fn card(request: &PageRequest, counts: &CareCounts) -> Result<Markup> {
    let care = request.engine.care(request.tenant(Scope::Read)?);
    let entries = care.list(CareFilter::default(), Paging::first(ENTRIES)).await?;
    let mut cases = Case::gather(&entries.items);
    let is_cut = entries.next.is_some();
    let has_more = cases.len() > CASES || is_cut;
    cases.truncate(CASES);
    Ok(html! {
        section .card.urgent {
            header {
                h2 { (t!("Needs you")) }
                a href=(care::PATH) {
                    @if has_more { (t!("See all {count} on the care list", count = number(counts.total))) }
                    @else { (t!("Open the care list")) }
                }
            }
            ul { @for case in &cases { (item(request, case, is_cut)) } }
            @if has_more { (whole_list(request, counts)) }
        }
    })
}

fn item(request: &PageRequest, case: &Case<'_>, is_cut: bool) -> Markup {
    let count = number(case.invoices.len());
    html! {
        li {
            div {
                p .title { (ui::prose_of(case.credential_spec(request), &case.first.cause)) }
                small {
                    (case.whose(request))
                    @match case.invoices[..] {
                        [] => {},
                        [invoice] => { " · " (invoice.number) },
                        _ if is_cut => { " · " (t!("holds up at least {count} {count:invoice|invoices}", count)) },
                        _ => { " · " (t!("holds up {count} {count:invoice|invoices}", count)) },
                    }
                }
            }
            div .row {
                @if let Some(at) = case.deadline_at { (time::time_left(at, request.now)) }
                (case.remedy(request))
            }
        }
    }
}

/// Every kind and client is counted, wherever on the list its entries are.
fn whole_list(request: &PageRequest, counts: &CareCounts) -> Markup {
    let tab =
        |filter, value, name, count| (form::link(care::PATH, &[(filter, value)]), false, name, Some(count));
    let kinds = counts.kinds.iter().filter(|(_, count)| **count > 0);
    let mut clients = Vec::from_iter(&counts.clients);
    clients.sort_by_key(|(_, count)| Reverse(**count));
    html! {
        (ui::tabs(t!("Kinds"), kinds.map(|(kind, &count)| tab("kind", kind.as_str(), care::kind_name(*kind), count))))
        @if request.is_operator() && clients.len() > 1 {
            (ui::tabs(t!("Clients"), clients.iter().take(CLIENTS).map(|(name, count)| tab("client", name.as_str(), name.as_str(), **count))))
            @if clients.len() > CLIENTS {
                small { (t!("{count} more {count:client|clients}: see the table below.", count = number(clients.len() - CLIENTS))) }
            }
        }
    }
}

pub(super) fn notices(request: &PageRequest, troubles: SideTroubles) -> Vec<Markup> {
    let SideTroubles { inbox_incomplete, failing_webhooks, expiring_credentials } = troubles;
    let all = [
        (
            inbox_incomplete,
            t!("Some suppliers' invoices could not be fetched.").to_owned(),
            Scope::Read,
            inbox::PATH,
            t!("Open the inbox"),
        ),
        (
            expiring_credentials > 0,
            t!(
                "{count} {count:credential expires|credentials expire} within 30 days.",
                count = number(expiring_credentials)
            ),
            Scope::Admin,
            admin::CREDENTIALS,
            t!("Open the credentials"),
        ),
        (
            failing_webhooks > 0,
            t!("{count} {count:webhook is|webhooks are} failing.", count = number(failing_webhooks)),
            Scope::Admin,
            admin::WEBHOOKS,
            t!("Open the webhooks"),
        ),
    ];
    let notice = |(_, what, scope, page, open): (bool, String, Scope, &str, &str)| {
        ui::notice(
            Tone::Warn,
            html! { p { strong { (what) } @if request.may(scope) { " " a href=(page) { (open) } } } },
        )
    };
    all.into_iter().filter(|it| it.0).map(notice).collect()
}
