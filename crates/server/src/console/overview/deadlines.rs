//! The nearest legal deadlines: of invoices, and of Stripe's documents and dropped files that have yet to become one.

use jiff::Timestamp;
use kwit_core::{CareKind, Channel, ClientId};
use kwit_engine::{CareFilter, Paging, Scope};
use maud::{Markup, html};

use crate::console::{
    Result, folders, invoices,
    session::PageRequest,
    stripe,
    ui::{self, time, words},
};

const SHOWN: u32 = 5;

pub(super) struct Deadline {
    pub at: Timestamp,
    pub channel: Option<Channel>,
    /// What it was before an outage extended it.
    former: Option<Timestamp>,
    client: ClientId,
    link: Markup,
    state: Markup,
}

pub(super) async fn nearest(request: &PageRequest) -> Result<Vec<Deadline>> {
    let (engine, tenant) = (&request.engine, request.tenant(Scope::Read)?);
    let (invoices, documents, files) = tokio::try_join!(
        engine.monitoring(tenant).nearest_deadlines(None, SHOWN),
        engine.monitoring(tenant).nearest_source_deadlines(SHOWN),
        engine
            .care(tenant)
            .list(CareFilter { kind: Some(CareKind::File), ..CareFilter::default() }, Paging::first(SHOWN)),
    )?;
    let invoices = invoices.into_iter().filter_map(|it| {
        Some(Deadline {
            at: it.extended_deadline_at.or(it.deadline_at)?,
            channel: Some(it.channel),
            former: it.extended_deadline_at.and(it.deadline_at),
            link: invoices::link(&it),
            state: words::invoice_state(&it),
            client: it.client,
        })
    });
    let documents = documents.into_iter().filter_map(|it| {
        let ((channel, at), link, state) =
            (engine.source_deadline(&it)?, stripe::link(&it), stripe::badge(&it));
        Some(Deadline { at, channel: Some(channel), former: None, client: it.client, link, state })
    });
    let files = files.items.into_iter().filter_map(|entry| {
        let it = entry.file?;
        let (link, state) = (folders::link(&it), folders::badge(&it));
        Some(Deadline {
            at: it.deadline_at?,
            channel: it.channel,
            former: None,
            client: it.client,
            link,
            state,
        })
    });
    let mut all: Vec<_> = invoices.chain(documents).chain(files).collect();
    all.sort_by_key(|it| it.at);
    all.truncate(SHOWN as usize);
    Ok(all)
}

pub(super) fn table(request: &PageRequest, nearest: Vec<Deadline>) -> Markup {
    if nearest.is_empty() {
        return ui::empty(t!("No deadline is running."));
    }
    let rows = nearest.into_iter().map(|it| {
        let when = |at| time::deadline(&request.engine, it.channel, at);
        let deadline = html! {
            (time::time_left(it.at, request.now))
            @match it.former {
                Some(former) => {
                    small { (rich!("Extended to the {deadline}", deadline = when(it.at))) }
                    small { (rich!("was the {deadline}", deadline = when(former))) }
                },
                None => small { (when(it.at)) },
            }
        };
        [html! { (it.link) @if request.is_operator() { small { (it.client) } } }, it.state, deadline]
    });
    ui::table([(t!("Invoice"), "name"), (t!("Status"), ""), (t!("Deadline"), "")], rows)
}
