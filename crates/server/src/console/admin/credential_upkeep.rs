//! What keeps a credential working: its warnings, a new login that waits, and certificates that Kwit obtains.

use axum::{Router, extract::Path, routing::post};
use kwit_core::{Problem, connector::Rights};
use kwit_engine::{
    AddedBy, Credential, EnrollmentOptions, EnrollmentStatus, NewCredential, ReplacementStatus, Scope,
};
use maud::{Markup, html};

use super::{credentials::address, parse_id};
use crate::App;
use crate::console::{
    Result,
    session::PageRequest,
    ui::{self, Done, Tone, time},
};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/console/credentials/{id}/discard", post(discard))
        .route("/console/credentials/{id}/switch", post(switch))
        .route("/console/credentials/{id}/enroll", post(enroll))
        .route("/console/credentials/{id}/give-up", post(give_up))
}

pub(super) fn notices(request: &PageRequest, credential: &Credential) -> Markup {
    html! {
        @for warning in &credential.warnings {
            (ui::notice(if warning.code == Problem::NO_PERMISSION { Tone::Bad } else { Tone::Warn }, ui::problem(warning)))
        }
        (replacement(request, credential))
        (enrollment(request, credential))
    }
}

fn replacement(request: &PageRequest, credential: &Credential) -> Markup {
    let Some(it) = &credential.replacement else { return Markup::default() };
    let (tone, fate) = match it.status {
        ReplacementStatus::Pending => (Tone::Warn, "has not taken over yet"),
        ReplacementStatus::Refused => (Tone::Bad, "is refused"),
    };
    ui::notice(
        tone,
        html! {
            p { "The new login (" (it.kind) ") from " (time::moment(it.since)) " " (fate) ". The old one is in use." }
            (ui::problem(&it.problem))
            div .row {
                (button(request, credential, "discard", "Discard the new login"))
                @if it.problem.code == Problem::SESSIONS_OUT_OF_SIGHT { (button(request, credential, "switch", "Switch now all the same")) }
            }
        },
    )
}

fn enrollment(request: &PageRequest, credential: &Credential) -> Markup {
    let Some(it) = &credential.enrollment else { return Markup::default() };
    let (tone, fate) = match it.status {
        EnrollmentStatus::Pending => (Tone::Warn, "Kwit keeps asking for them."),
        EnrollmentStatus::Refused => (Tone::Bad, "They need a person."),
    };
    let purposes: Vec<_> = it.purposes.iter().map(|purpose| purpose.as_str()).collect();
    ui::notice(
        tone,
        html! {
            p { "Certificates that are awaited since " (time::moment(it.since)) ": " (purposes.join(" and ")) ". " (fate) }
            @if let Some(problem) = &it.problem { (ui::problem(problem)) }
            @if it.status == EnrollmentStatus::Refused { (button(request, credential, "give-up", "Give them up")) }
        },
    )
}

pub(super) fn enrollment_card(request: &PageRequest, credential: &Credential) -> Markup {
    let may = request.is_operator() || credential.added_by == AddedBy::Client;
    html! {
        @if may && request.engine.can_enroll(credential) {
            (ui::card("Certificates of Kwit's own", html! {
                p {
                    "Kwit can obtain one for logging in and one for offline codes, and then renews them by itself. "
                    "They count towards the six that a person may hold."
                }
                (button(request, credential, "enroll", "Obtain certificates"))
            }))
        }
    }
}

/// What the network has said that the login may do.
pub(super) fn rights(credential: &Credential) -> Option<String> {
    let Rights { send, read, see_all_sessions } = credential.details.rights;
    let all = [(send, "send invoices"), (read, "read invoices"), (see_all_sessions, "see all sessions")];
    let held: Vec<_> =
        all.into_iter().filter_map(|(has, words)| (has == Some(true)).then_some(words)).collect();
    (!held.is_empty()).then(|| held.join(", "))
}

pub(super) fn button(request: &PageRequest, credential: &Credential, action: &str, label: &str) -> Markup {
    html! { form method="post" action={ (address(credential)) "/" (action) } { (request.token()) button .small { (label) } } }
}

async fn change(request: &PageRequest, id: &str, change: NewCredential) -> Result<Credential> {
    Ok(request
        .engine
        .credentials(request.tenant(Scope::Admin)?)
        .put(Some(parse_id(id, "credential")?), change)
        .await?)
}

async fn discard(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let stored =
        change(&request, &id, NewCredential { discards_replacement: true, ..NewCredential::default() })
            .await?;
    Ok(Done::new(address(&stored), "The new login is discarded. The old one stays in use."))
}

async fn switch(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let stored = change(&request, &id, NewCredential { force: true, ..NewCredential::default() }).await?;
    let outcome = if stored.replacement.is_some() {
        "The new login has not taken over."
    } else {
        "No new login is waiting any more."
    };
    Ok(Done::new(address(&stored), outcome))
}

async fn enroll(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let (credentials, id) =
        (request.engine.credentials(request.tenant(Scope::Admin)?), parse_id(&id, "credential")?);
    let stored = credentials.enroll(Some(id), NewCredential::default(), EnrollmentOptions::default()).await?;
    let outcome = match stored.enrollment {
        Some(_) => "The certificates have not all arrived yet.",
        None => "The credential has certificates of Kwit's own, which Kwit renews.",
    };
    Ok(Done::new(address(&stored), outcome))
}

async fn give_up(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let stored =
        change(&request, &id, NewCredential { discards_enrollment: true, ..NewCredential::default() })
            .await?;
    Ok(Done::new(address(&stored), "Kwit no longer waits for those certificates."))
}
