//! One cause on the care list, with all that it holds up.

use jiff::Timestamp;
use kwit_core::{Channel, Invoice};
use kwit_engine::{Scope, SourceDocument, WatchedFile};
use maud::{Markup, html};

use super::{Case, actions, kind_name};
use crate::console::{
    copies, folders, invoices, responses,
    session::PageRequest,
    stripe,
    ui::{self, Tone, time, words},
    upload,
};

pub(super) fn show(request: &PageRequest, case: &Case<'_>) -> Markup {
    let (entry, references, spec) = (case.first, &case.first.references, case.credential_spec(request));
    html! {
        section .card.case {
            header {
                div .row { (ui::badge(Tone::Bad, kind_name(entry.kind))) span .quiet { (case.whose(request)) } }
                small { (rich!("Since {time}", time = time::moment(entry.since))) }
            }
            div {
                h2 { (ui::prose_of(spec, &entry.cause)) }
                (ui::network_says(references.network_message.as_deref()))
                p { (t!("What to do:")) " " (ui::prose_of(spec, &entry.next_step)) }
            }
            div .row { (case.remedy(request)) @if let Some(first) = case.invoices.first().filter(|it| case.invoices.len() == 1 || !it.issued_offline) { (upload::again(request, first)) } }
            div .row {
                @for response in &case.responses { (responses::link(response)) }
                @for copy in &case.copies { (copies::link(request, copy)) }
            }
            @if !case.documents.is_empty() { (documents(request, &case.documents)) }
            @if !case.files.is_empty() { (files(request, &case.files)) }
            @if !case.invoices.is_empty() { (invoices(request, &case.invoices)) }
            p .reference {
                (t!("For support:")) " " (entry.code)
                @if let Some(code) = &references.network_code { " · " (t!("network code {code}", code)) }
                // Each invoice has its own, on its page.
                @if case.invoices.len() < 2 {
                    @if let Some(session) = &references.session { " · " (t!("session {session}", session)) }
                    @if let Some(reference) = &references.reference { " · " (t!("reference {reference}", reference)) }
                    @if let Some(trace) = &references.trace_id { " · " (t!("trace {trace}", trace)) }
                }
            }
        }
    }
}

fn invoices(request: &PageRequest, invoices: &[&Invoice]) -> Markup {
    let row = |it: &&Invoice| {
        let name = html! {
            input type="hidden" name=(actions::version_field(it.id)) value=(it.version);
            (invoices::link(it))
            @if it.copy_of.is_some() { small { (t!("Its copy by {network}", network = words::network(&request.engine, it.channel))) } }
        };
        [
            tickable(request, (actions::INVOICE, &it.id.to_string()), &it.number, name),
            html! { (it.buyer.name.as_deref().unwrap_or_default()) },
            html! { (words::money(it.total, &it.currency)) },
            deadline(request, Some(it.channel), it.open_deadline()),
        ]
    };
    let columns =
        [(t!("Invoice"), "name"), (t!("Buyer"), "text"), (t!("Total"), "figure"), (t!("Deadline"), "")];
    ui::table(columns, invoices.iter().map(row))
}

fn documents(request: &PageRequest, documents: &[&SourceDocument]) -> Markup {
    let row = |it: &&SourceDocument| {
        let (channel, at) = request.engine.source_deadline(it).unzip();
        let (key, number) = (format!("{}/{}", it.client, it.id), it.number.as_ref().unwrap_or(&it.id));
        [
            tickable(request, (actions::DOCUMENT, &key), number, stripe::link(it)),
            it.issue_date.map(time::day).unwrap_or_default(),
            deadline(request, channel, at),
        ]
    };
    ui::table([(t!("Document"), "name"), (t!("Issued"), ""), (t!("Deadline"), "")], documents.iter().map(row))
}

fn files(request: &PageRequest, files: &[&WatchedFile]) -> Markup {
    let row = |it: &&WatchedFile| {
        [
            tickable(request, (actions::FILE, &it.id.to_string()), &it.name, folders::link(it)),
            html! { @if let Some(first) = it.findings.iter().find(|it| it.is_error()) { (ui::prose(first.bare_message())) } },
            deadline(request, it.channel, it.deadline_at),
        ]
    };
    ui::table(
        [(t!("File"), "name"), (t!("First fault"), "text"), (t!("Deadline"), "")],
        files.iter().map(row),
    )
}

fn tickable(request: &PageRequest, (field, value): (&str, &str), name: &str, content: Markup) -> Markup {
    html! {
        div .check {
            @if request.may(Scope::Admin) { (ui::tick(&request.form, field, value, name)) }
            div { (content) }
        }
    }
}

fn deadline(request: &PageRequest, channel: Option<Channel>, at: Option<Timestamp>) -> Markup {
    html! { @if let Some(at) = at { (time::time_left(at, request.now)) small { (time::deadline(&request.engine, channel, at)) } } }
}
