//! Deciding on several entries at once: the ticked ones, or all of one kind.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use kwit_core::{CareKind, ClientId, Id, Invoice, InvoiceId, State};
use kwit_engine::{
    CareEntry, CareFilter, Error, FileState, Resolution, Scope, SeenInvoice, SourceState, all_pages,
};
use maud::{Markup, html};

use super::{PATH, filter, screen, view};
use crate::console::{
    Result, parse_id,
    session::PageRequest,
    stripe::STRIPE,
    ui::{self, Done, Failure, Input, words::number},
};

pub(super) const INVOICE: &str = "invoice";
pub(super) const DOCUMENT: &str = "document";
pub(super) const FILE: &str = "file";
/// When the page was drawn. "All" means those that were on the list then.
const SEEN_AT: &str = "seen_at";

/// Kwit may have stopped trying these. An entry of any other kind may yet be filed, and is overridden one at a time.
const GIVEN_UP: [CareKind; 4] = [CareKind::Rejected, CareKind::DeadLetter, CareKind::Source, CareKind::File];

enum Chosen {
    Invoice(Box<Invoice>),
    Document(ClientId, String),
    File(Id),
}

/// How many were changed, and how many were not.
#[derive(Default)]
struct Tally {
    done: u64,
    skipped: u64,
}

pub(super) fn version_field(id: InvoiceId) -> String {
    format!("version-{id}")
}

/// `matching` counts the entries on all pages, and `shown` are this page's.
pub(super) fn controls(
    request: &PageRequest,
    filter: &CareFilter,
    matching: u64,
    shown: &[CareEntry],
) -> Markup {
    let (form, count) = (&request.form, number(matching));
    let may_retry = filter.kind != Some(CareKind::Rejected);
    ui::bulk_bar(html! {
        input type="hidden" name=(SEEN_AT) value=(request.now);
        @if may_retry { button .small.primary name="action" value="retry" formnovalidate { (t!("Retry the ticked ones")) } }
        details open[form.has("action")] {
            summary { (if may_retry { t!("More") } else { t!("Mark as handled elsewhere") }) }
            div .stack {
                (Input::new("note", t!("Note")).hint(t!("Kept with each of them. A retry needs none.")).required().kept(form))
                @if may_retry {
                    div {
                        button name="action" value="retry-all" formnovalidate { (t!("Retry all {count}", count)) }
                        small { (t!("Whatever nothing stands in the way of any more is then filed. If an earlier try may have arrived, Kwit asks the network before it sends anything again.")) }
                    }
                }
                @if shown.iter().any(|it| GIVEN_UP.contains(&it.kind)) {
                    div {
                        div .row {
                            button .danger name="action" value="elsewhere" { (t!("Mark the ticked ones as handled elsewhere")) }
                            @if filter.kind.is_some() {
                                button .danger name="action" value="elsewhere-all" { (t!("Mark all {count} as handled elsewhere", count)) }
                            }
                        }
                        small {
                            (t!("They stay unfiled, and Kwit stops watching their deadlines. For a Stripe document or a file, this cannot be undone."))
                            @if filter.kind.is_none() { " " (t!("To mark all of one kind, open its tab.")) }
                        }
                    }
                }
            }
        }
    })
}

pub(super) async fn act(request: PageRequest) -> Result<Response> {
    request.tenant(Scope::Admin)?;
    Ok(match carry_out(&request).await {
        Ok(message) => Done::new(view(&request.form).only(["client"]).link(PATH), message).into_response(),
        Err(failure) => screen(&request).await?.after(failure).into_response(),
    })
}

async fn carry_out(request: &PageRequest) -> Result<String> {
    Ok(match request.form.get("action") {
        Some("retry-all") => {
            let care = request.engine.care(request.tenant(Scope::Admin)?);
            let counts = care.retry(filter(request)?, request.decision()).await?;
            Tally { done: counts.retried, skipped: counts.skipped }.retried()
        }
        Some("retry") => retry(request, ticked(request).await?).await?.retried(),
        Some("elsewhere") => resolve(request, ticked(request).await?).await?.resolved(),
        Some("elsewhere-all") => resolve(request, all_of_kind(request).await?).await?.resolved(),
        _ => return Err(Failure::invalid(t!("Choose what to do."))),
    })
}

async fn retry(request: &PageRequest, chosen: Vec<Chosen>) -> Result<Tally> {
    let (engine, tenant, mut tally) = (&request.engine, request.tenant(Scope::Admin)?, Tally::default());
    for it in chosen {
        let decision = request.decision();
        tally.add(match it {
            Chosen::Invoice(it) => {
                engine.invoices(tenant).retry(seen(&it), decision).await.map(|now| now.version > it.version)
            }
            Chosen::Document(client, id) => {
                engine.sources(tenant).retry(client, STRIPE, id, decision).await.map(|_| true)
            }
            Chosen::File(id) => engine.folders(tenant).retry(id, decision).await.map(|_| true),
        })?;
    }
    Ok(tally)
}

async fn resolve(request: &PageRequest, chosen: Vec<Chosen>) -> Result<Tally> {
    for it in &chosen {
        if let Chosen::Invoice(it) = it
            && !matches!(it.state, State::Rejected | State::DeadLetter)
        {
            let number = &it.number;
            let message = t!(
                "Invoice {number} is not rejected or failed. Untick it, and decide on it from its own page.",
                number
            );
            return Err(Failure::invalid(message));
        }
    }
    if !request.form.has("note") {
        return Err(request
            .form
            .refuse("note", t!("Add a note that says why. It is kept with each of them.")));
    }
    let (engine, tenant, mut tally) = (&request.engine, request.tenant(Scope::Admin)?, Tally::default());
    for it in chosen {
        let (invoices, decision) = (engine.invoices(tenant), request.decision());
        tally.add(match it {
            _ if !is_given_up(request, &it).await? => Ok(false),
            Chosen::Invoice(it) => {
                invoices.resolve(seen(&it), Resolution::Elsewhere, decision).await.map(|_| true)
            }
            Chosen::Document(client, id) => {
                engine.sources(tenant).resolve(client, STRIPE, id, decision).await.map(|_| true)
            }
            Chosen::File(id) => engine.folders(tenant).dismiss(id, decision).await.map(|_| true),
        })?;
    }
    Ok(tally)
}

/// Whether Kwit will not file it by itself, and nothing has happened to it since the page was drawn.
async fn is_given_up(request: &PageRequest, it: &Chosen) -> Result<bool> {
    let (engine, tenant) = (&request.engine, request.tenant(Scope::Admin)?);
    let seen_at = request.form.parse(SEEN_AT)?.unwrap_or(request.now);
    Ok(match it {
        Chosen::Invoice(it) => !engine.invoices(tenant).choices(it.id).await?.may_be_filed,
        Chosen::Document(client, id) => {
            let (it, _) = engine.sources(tenant).document(client.clone(), STRIPE, id.clone()).await?;
            it.state == SourceState::Blocked && it.updated_at <= seen_at
        }
        Chosen::File(id) => engine.folders(tenant).file(*id).await?.state == FileState::Refused,
    })
}

/// The invoices are looked up first, so that one which belongs to another client, or has changed since the page was
/// made, stops the action before any is changed.
async fn ticked(request: &PageRequest) -> Result<Vec<Chosen>> {
    let (form, mut chosen) = (&request.form, Vec::new());
    for invoice in
        request.engine.invoices(request.tenant(Scope::Admin)?).by_ids(form.parse_all(INVOICE)?).await?
    {
        if form.parse::<u32>(&version_field(invoice.id))?.is_some_and(|shown| shown != invoice.version) {
            let message = t!(
                "Invoice {number} has changed since you saw it, so nothing was done. Look again.",
                number = invoice.number
            );
            return Err(Failure::new(StatusCode::CONFLICT, message));
        }
        chosen.push(Chosen::Invoice(Box::new(invoice)));
    }
    for (client, id) in form.all(DOCUMENT).filter_map(|key| key.split_once('/')) {
        chosen.push(Chosen::Document(parse_id(client, "client")?, id.to_owned()));
    }
    chosen.extend(form.parse_all(FILE)?.into_iter().map(Chosen::File));
    if chosen.is_empty() { Err(Failure::invalid(t!("Tick at least one invoice."))) } else { Ok(chosen) }
}

async fn all_of_kind(request: &PageRequest) -> Result<Vec<Chosen>> {
    let (care, filter) = (request.engine.care(request.tenant(Scope::Admin)?), filter(request)?);
    let seen_at = request.form.parse::<Timestamp>(SEEN_AT)?;
    let Some(seen_at) = seen_at.filter(|_| filter.kind.is_some_and(|kind| GIVEN_UP.contains(&kind))) else {
        return Err(Failure::invalid(t!("To mark all of one kind, open its tab.")));
    };
    let entries = all_pages(|paging| care.list(filter.clone(), paging)).await?;
    let chosen = entries.into_iter().filter(|it| it.since <= seen_at).filter_map(|it| {
        let invoice = it.invoice.map(|it| Chosen::Invoice(Box::new(it)));
        let document = it.source_document.map(|it| Chosen::Document(it.client, it.id));
        invoice.or(document).or(it.file.map(|it| Chosen::File(it.id)))
    });
    Ok(chosen.collect())
}

fn seen(invoice: &Invoice) -> SeenInvoice {
    SeenInvoice { id: invoice.id, version: Some(invoice.version) }
}

impl Tally {
    fn add(&mut self, is_changed: kwit_engine::Result<bool>) -> Result<()> {
        match is_changed {
            Ok(true) => self.done += 1,
            Ok(false) | Err(Error::Conflict { .. }) => self.skipped += 1,
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn retried(&self) -> String {
        let rest =
            t!("{count} left as before, since a retry cannot help them.", count = number(self.skipped));
        self.told(t!("{count} retried.", count = number(self.done)), &rest)
    }

    fn resolved(&self) -> String {
        let rest = t!(
            "{count} left as before: they may yet be filed, or have changed since you saw them. Decide on each from its own page.",
            count = number(self.skipped)
        );
        self.told(t!("{count} marked as handled elsewhere.", count = number(self.done)), &rest)
    }

    fn told(&self, done: String, rest: &str) -> String {
        if self.skipped == 0 { done } else { format!("{done} {rest}") }
    }
}
