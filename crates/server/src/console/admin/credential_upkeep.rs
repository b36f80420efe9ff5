//! What keeps a credential working: its warnings, a new login that waits, and certificates that Kwit obtains.

use axum::{Router, extract::Path, routing::post};
use kwit_core::{
    Problem,
    connector::{CertificatePurpose, Rights},
    spec::ChannelSpec,
};
use kwit_engine::{
    AddedBy, Credential, EnrollmentOptions, EnrollmentStatus, NewCredential, ReplacementStatus, Scope,
};
use maud::{Markup, html};

use super::{credentials::address, parse_id, signed_login};
use crate::App;
use crate::console::{
    Result, form,
    session::PageRequest,
    ui::{self, Done, Tone, names, time},
};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/console/credentials/{id}/discard", post(discard))
        .route("/console/credentials/{id}/switch", post(switch))
        .route("/console/credentials/{id}/enroll", post(enroll))
        .route("/console/credentials/{id}/give-up", post(give_up))
}

pub(super) fn notices(request: &PageRequest, spec: &ChannelSpec, credential: &Credential) -> Markup {
    html! {
        @for warning in &credential.warnings {
            (ui::notice(if warning.code == Problem::NO_PERMISSION { Tone::Bad } else { Tone::Warn }, ui::problem_of(Some(spec), warning)))
        }
        (replacement(request, spec, credential))
        (enrollment(request, spec, credential))
    }
}

fn replacement(request: &PageRequest, spec: &ChannelSpec, credential: &Credential) -> Markup {
    let Some(it) = &credential.replacement else { return Markup::default() };
    let (kind, since) = (names::login(&it.kind), time::moment(it.since));
    let (tone, fate) = match it.status {
        ReplacementStatus::Pending => {
            (Tone::Warn, rich!("The new login ({kind}) from {since} has not taken over yet.", kind, since))
        }
        ReplacementStatus::Refused => {
            (Tone::Bad, rich!("The new login ({kind}) from {since} is refused.", kind, since))
        }
    };
    ui::notice(
        tone,
        html! {
            p { (fate) " " (t!("The old one is in use.")) }
            (ui::problem_of(Some(spec), &it.problem))
            div .row {
                (button(request, credential, "discard", t!("Discard the new login")))
                @if it.problem.code == Problem::SESSIONS_OUT_OF_SIGHT { (button(request, credential, "switch", t!("Switch now all the same"))) }
            }
        },
    )
}

fn enrollment(request: &PageRequest, spec: &ChannelSpec, credential: &Credential) -> Markup {
    let Some(it) = &credential.enrollment else { return Markup::default() };
    let (tone, fate) = match it.status {
        EnrollmentStatus::Pending => (Tone::Warn, t!("Kwit keeps asking for them.")),
        EnrollmentStatus::Refused => (Tone::Bad, t!("They need a person.")),
    };
    let purpose = |purpose: &CertificatePurpose| match purpose {
        CertificatePurpose::Login => t!("for logging in"),
        CertificatePurpose::Offline => t!("for offline codes"),
    };
    let (purposes, since) =
        (Vec::from_iter(it.purposes.iter().map(purpose)).join(", "), time::moment(it.since));
    ui::notice(
        tone,
        html! {
            p { (rich!("Certificates that are awaited since {since}: {purposes}.", since, purposes)) " " (fate) }
            @if let Some(problem) = &it.problem { (ui::problem_of(Some(spec), problem)) }
            @if it.status == EnrollmentStatus::Refused { (button(request, credential, "give-up", t!("Give them up"))) }
        },
    )
}

pub(super) fn enrollment_card(request: &PageRequest, spec: &ChannelSpec, credential: &Credential) -> Markup {
    let may = request.is_operator() || credential.added_by == AddedBy::Client;
    let (seller, channel) = (spec.credential.seller, credential.channel);
    let query = [
        ("client", credential.client.as_str()),
        ("channel", channel.as_str()),
        (seller.name, spec.credential.seller_value(&credential.seller)),
    ];
    let content = html! {
        p { (t!("Kwit can obtain one for logging in and one for offline codes, and then renews them by itself. They count towards the six that a person may hold.")) }
        div .row {
            @if request.engine.can_enroll(credential) { (button(request, credential, "enroll", t!("Obtain certificates"))) }
            a .button.small href=(form::link(signed_login::PATH, &query)) { (t!("Obtain them with a signature")) }
        }
    };
    html! {
        @if may && request.engine.issues_certificates(channel) && credential.uses.is_none() { (ui::card(t!("Certificates of Kwit's own"), content)) }
    }
}

/// What the network has said that the login may do.
pub(super) fn rights(credential: &Credential) -> Option<String> {
    let Rights { send, read, see_all_sessions } = credential.details.rights;
    let all = [
        (send, t!("send invoices")),
        (read, t!("read invoices")),
        (see_all_sessions, t!("see all sessions")),
    ];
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
    Ok(Done::new(address(&stored), t!("The new login is discarded. The old one stays in use.")))
}

async fn switch(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let stored = change(&request, &id, NewCredential { force: true, ..NewCredential::default() }).await?;
    let outcome = if stored.replacement.is_some() {
        t!("The new login has not taken over.")
    } else {
        t!("No new login is waiting any more.")
    };
    Ok(Done::new(address(&stored), outcome))
}

async fn enroll(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let (credentials, id) =
        (request.engine.credentials(request.tenant(Scope::Admin)?), parse_id(&id, "credential")?);
    let stored = credentials.enroll(Some(id), NewCredential::default(), EnrollmentOptions::default()).await?;
    Ok(Done::new(address(&stored), enrolled(&stored)))
}

pub(super) fn enrolled(credential: &Credential) -> &'static str {
    match credential.enrollment {
        Some(_) => t!("The certificates have not all arrived yet."),
        None => t!("The credential has certificates of Kwit's own, which Kwit renews."),
    }
}

async fn give_up(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let stored =
        change(&request, &id, NewCredential { discards_enrollment: true, ..NewCredential::default() })
            .await?;
    Ok(Done::new(address(&stored), t!("Kwit no longer waits for those certificates.")))
}
