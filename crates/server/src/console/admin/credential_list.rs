//! The list of credentials, and how each stands.

use jiff::Timestamp;
use kwit_core::Problem;
use kwit_engine::{Credential, CredentialStatus, EnrollmentStatus, Error, ReplacementStatus, Scope};
use maud::{Markup, html};

use super::{
    credential_upkeep,
    credentials::{NEW, PATH, address},
};
use crate::console::{
    Result,
    session::PageRequest,
    ui::{self, Screen, Tone, names, time, words},
};

pub(super) async fn show(request: PageRequest) -> Result<Screen> {
    let page = request.engine.credentials(request.tenant(Scope::Admin)?).list(None, request.paging()).await?;
    let columns = [
        (t!("Seller"), "name"),
        (t!("Client"), ""),
        (t!("Network"), ""),
        (t!("Expires"), ""),
        (t!("Status"), "text"),
        ("", "figure"),
    ];
    let mut rows = Vec::new();
    for it in &page.items {
        let problem = it.problem.as_ref().or(it.warnings.first());
        rows.push([
            html! { a .title href=(address(it)) { (it.seller) } },
            html! { (it.client) },
            html! { (words::network(&request.engine, it.channel)) small { (login(&request, it).await?) } },
            expiry(it, request.now),
            html! {
                (status(it, request.now))
                @if let Some(problem) = problem { small { (ui::prose_of(request.engine.spec(it.channel).ok(), &problem.message)) } }
            },
            html! { div .row {
                (credential_upkeep::button(&request, it, "test", t!("Test now")))
                a .button.small href=(address(it)) { (t!("Change")) }
            } },
        ]);
    }
    let body = html! {
        section .card {
            @if rows.is_empty() { (ui::empty_list(&request, t!("No credentials yet. Outside the sandbox, each seller needs one."))) }
            @else { (ui::table(columns, rows)) }
        }
        (ui::pager(&request.form, PATH, page.next.as_deref()))
    };
    let lead = t!("What Kwit logs in to a network with. Stored encrypted, and never shown again.");
    Ok(Screen::new(t!("Credentials"), body)
        .lead(lead)
        .tools(html! { a .button.primary href=(NEW) { (t!("Add a credential")) } }))
}

/// How it logs in, and whose login that is. A client's key is not told who another client is.
pub(super) async fn login(request: &PageRequest, credential: &Credential) -> Result<Markup> {
    let kind = names::login(&credential.kind);
    let Some(lender) = credential.uses else { return Ok(html! { (kind) }) };
    Ok(match request.engine.credentials(request.tenant(Scope::Admin)?).get(lender).await {
        Err(Error::NotFound(_)) => rich!("{kind}, lent by the operator", kind),
        lender => rich!("{kind}, borrowed from {lender}", kind, lender = link(&lender?)),
    })
}

pub(super) fn link(it: &Credential) -> Markup {
    html! { a href=(address(it)) { (it.client) " (" (it.seller) ")" } }
}

pub(in crate::console) fn status(credential: &Credential, now: Timestamp) -> Markup {
    html! {
        @match credential.status {
            CredentialStatus::Working if credential.expires_at.is_some_and(|at| at <= now) => (ui::badge(Tone::Bad, t!("Expired"))),
            CredentialStatus::Working if credential.has_warning(Problem::NO_PERMISSION) => (ui::badge(Tone::Bad, t!("Lacks a right"))),
            CredentialStatus::Working => (ui::badge(Tone::Good, t!("Works"))),
            CredentialStatus::Untested => (ui::badge(Tone::Warn, t!("Untested"))),
            CredentialStatus::Refused if credential.version == 0 => (ui::badge(Tone::Warn, t!("No login yet"))),
            CredentialStatus::Refused => (ui::badge(Tone::Bad, t!("Refused"))),
        }
        @match credential.replacement.as_ref().map(|it| it.status) {
            Some(ReplacementStatus::Pending) => { " " (ui::badge(Tone::Warn, t!("New login pending"))) }
            Some(ReplacementStatus::Refused) => { " " (ui::badge(Tone::Bad, t!("New login refused"))) }
            None => {}
        }
        @match credential.enrollment.as_ref().map(|it| it.status) {
            Some(EnrollmentStatus::Pending) => { " " (ui::badge(Tone::Warn, t!("Certificates ordered"))) }
            Some(EnrollmentStatus::Refused) => { " " (ui::badge(Tone::Bad, t!("Certificates refused"))) }
            None => {}
        }
    }
}

pub(super) fn expiry(credential: &Credential, now: Timestamp) -> Markup {
    let Some(at) = credential.expires_at else { return html! { span .quiet { (t!("No date")) } } };
    html! {
        (time::day(time::local(at).date())) " "
        @if at <= now { (ui::badge(Tone::Bad, t!("Expired"))) }
        @else if credential.has_warning(Problem::CREDENTIAL_EXPIRING) { (ui::badge(Tone::Warn, time::left_text(at, now))) }
    }
}
