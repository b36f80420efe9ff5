//! Credentials: listing, adding, testing, replacing and removing them.

use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use jiff::Timestamp;
use kwit_core::{Channel, ClientId, Problem, TaxId, spec::ChannelSpec};
use kwit_engine::{
    AddedBy, Credential, CredentialStatus, EnrollmentStatus, Error, NewCredential, Paging, ReplacementStatus,
    Scope,
};
use maud::{Markup, html};

use super::{credential_form, credential_upkeep, edits, parse_id};
use crate::App;
use crate::console::{
    Result,
    form::{self, Form},
    inbox,
    session::PageRequest,
    ui::{self, Done, Failure, Screen, Tone, fact, time, words},
};

const PATH: &str = "/console/credentials";
pub(super) const NEW: &str = "/console/credentials/new";

/// The problems that another credential, or new rights for this one, can put right.
const REMEDIABLE: [&str; 8] = [
    "credential-expired",
    "no-credential",
    "credential-refused",
    "credential-unreadable",
    "no-permission",
    "security-block",
    "address-not-allowed",
    "duplicate-unverified",
];

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(list))
        .route(NEW, get(show_new).post(add))
        .route("/console/credentials/{id}", get(show).post(replace))
        .route("/console/credentials/{id}/test", post(test))
        .route("/console/credentials/{id}/remove", post(remove))
}

/// A button that leads from a problem to the credential behind it, if that is where to mend it.
pub(in crate::console) fn remedy(
    request: &PageRequest,
    problem_code: &str,
    client: &ClientId,
    channel: Channel,
    seller: &TaxId,
) -> Option<Markup> {
    let query = [("client", client.as_str()), ("channel", channel.as_str()), ("seller", seller.as_str())];
    let target = form::link(NEW, &query);
    let helps = request.may(Scope::Admin) && REMEDIABLE.contains(&problem_code);
    helps.then(|| html! { a .button.primary.small href=(target) { "Fix the credential" } })
}

pub(super) fn address(credential: &Credential) -> String {
    format!("{PATH}/{}", credential.id)
}

async fn list(request: PageRequest) -> Result<Screen> {
    let page = request.engine.credentials(request.tenant(Scope::Admin)?).list(None, request.paging()).await?;
    let columns = [
        ("Seller", "name"),
        ("Client", "text"),
        ("Network", ""),
        ("Expires", ""),
        ("Status", "text"),
        ("", "figure"),
    ];
    let rows = page.items.iter().map(|it| {
        [
            html! { a href=(address(it)) { (it.seller) } },
            html! { (it.client) },
            html! { (words::network(&request.engine, it.channel)) small { (kind(it)) } },
            expiry(it, request.now),
            html! { (status(it)) @if let Some(problem) = it.problem.as_ref().or(it.warnings.first()) { small { (problem.message) } } },
            html! { div .row { (test_button(&request, it)) a .button.small href=(address(it)) { "Change" } } },
        ]
    });
    let body = html! {
        section .card {
            @if page.items.is_empty() { (ui::empty("No credentials yet. Outside the sandbox, each seller needs one.")) }
            @else { (ui::table(columns, rows)) }
        }
        (ui::pager(&request, PATH, page.next.as_deref()))
    };
    let tools = html! {
        @for it in request.engine.specs() {
            a .button.primary href=(form::link(NEW, &[("channel", it.channel.as_str())])) {
                "Add a " (it.title) " credential"
            }
        }
    };
    let lead = "What Kwit logs in to a network with. Stored encrypted, and never shown again.";
    Ok(Screen::new("Credentials", body).lead(lead).tools(tools))
}

/// Given a seller that has a credential already, it leads to that one.
async fn show_new(request: PageRequest) -> Result<Response> {
    let spec = chosen_channel(&request)?;
    let mut typed = request.form.clone();
    if let Some(seller) = request.form.get("seller").map(TaxId::new) {
        let stored = all(&request, request.form.parse("client")?, spec.channel).await?;
        if let Some(credential) = stored.iter().find(|it| it.seller == seller) {
            return Ok(Redirect::to(&address(credential)).into_response());
        }
        typed = with_seller(&typed, spec, &seller);
    }
    Ok(new_screen(&request, spec, &typed).await?.into_response())
}

async fn new_screen(request: &PageRequest, spec: &ChannelSpec, typed: &Form) -> Result<Screen> {
    let (clients, lenders) = (request.client_choices().await?, lenders(request, spec, None).await?);
    let network = spec.title;
    let body = html! {
        form .card.narrow method="post" action=(NEW) enctype="multipart/form-data" {
            (request.token())
            input type="hidden" name="channel" value=(spec.channel);
            (ui::client_select(typed, &clients, (clients.len() > 1).then_some("Choose…")))
            (credential_form::show(&spec.credential, typed, &lenders, None))
            (inbox::choice(request, spec.channel, typed))
            div .row { button .primary { "Test and save" } }
        }
    };
    let lead =
        format!("Kwit tries it at {network} first. Invoices that waited for it then go by themselves.");
    Ok(Screen::new(format!("Add a {network} credential"), body).lead(lead))
}

async fn add(request: PageRequest) -> Result<Response> {
    let spec = chosen_channel(&request)?;
    Ok(match put(&request, spec, None).await {
        Ok(done) => done.into_response(),
        Err(failure) => {
            new_screen(&request, spec, &request.form).await?.after(not_saved(failure)).into_response()
        }
    })
}

async fn find(request: &PageRequest, id: &str) -> Result<Credential> {
    Ok(request.engine.credentials(request.tenant(Scope::Admin)?).get(parse_id(id, "credential")?).await?)
}

async fn show(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    let credential = find(&request, &id).await?;
    let typed = credential_form::filled(&request.engine.spec(credential.channel)?.credential, &credential);
    screen(&request, &credential, &typed, false).await
}

async fn change_form(request: &PageRequest, credential: &Credential, typed: &Form) -> Result<Markup> {
    let spec = request.engine.spec(credential.channel)?;
    let lenders = lenders(request, spec, Some(credential)).await?;
    Ok(html! {
        form .card method="post" action=(address(credential)) enctype="multipart/form-data" {
            div {
                h2 { "Change it" }
                small { "What you leave empty stays as it is. A new login takes over only once it has worked." }
            }
            (request.token())
            (credential_form::show(&spec.credential, typed, &lenders, Some(credential)))
            (inbox::choice(request, spec.channel, typed))
            div .row { button .primary { "Test and save" } }
        }
    })
}

async fn screen(
    request: &PageRequest,
    credential: &Credential,
    typed: &Form,
    was_sent: bool,
) -> Result<Screen> {
    let body = html! {
        // Beside the refusal of a new one, it would be taken for part of that.
        @if let Some(problem) = credential.problem.as_ref().filter(|_| !was_sent) { (ui::notice(Tone::Bad, ui::problem(problem))) }
        (credential_upkeep::notices(request, credential))
        div .columns {
            (change_form(request, credential, typed).await?)
            div .stack {
                (ui::card("As it stands", html! {
                    dl {
                        (fact("Status", Some(status(credential))))
                        (fact("Client", Some(credential.client.as_str())))
                        (fact("Added by", Some(match credential.added_by {
                            AddedBy::Operator => "The operator",
                            AddedBy::Client => "The client, so uploads do not find the client by it",
                        })))
                        (fact("Kind", Some(kind(credential))))
                        (fact("Expires", Some(expiry(credential, request.now))))
                        (fact("May", credential_upkeep::rights(credential)))
                        (fact("Signs offline", Some(if credential.signs_offline { "Yes" } else { "No" })))
                        (fact("Fetches as", credential.sync.then(|| inbox::role_names(&credential.sync_roles))))
                        (fact("Last tested", credential.tested_at.map(time::moment)))
                        (fact("Next test", credential.retest_at.map(time::moment)))
                    }
                    (test_button(request, credential))
                }))
                                (credential_upkeep::enrollment_card(request, credential))
                (ui::confirmed(request, &format!("{}/remove", address(credential)), "Remove this credential",
                    "The seller's invoices are blocked until there is another. Nothing is revoked at the network."))
            }
        }
    };
    Ok(Screen::new(
        format!(
            "{} credential for {}",
            words::network(&request.engine, credential.channel),
            credential.seller
        ),
        body,
    ))
}

async fn replace(request: PageRequest, Path(id): Path<String>) -> Result<Response> {
    let credential = find(&request, &id).await?;
    Ok(match put(&request, request.engine.spec(credential.channel)?, Some(&credential)).await {
        Ok(done) => done.into_response(),
        Err(failure) => screen(&request, &credential, &request.form, true)
            .await?
            .after(not_saved(failure))
            .into_response(),
    })
}

async fn put(request: &PageRequest, spec: &ChannelSpec, replaced: Option<&Credential>) -> Result<Done> {
    let (form, tenant) = (&request.form, request.tenant(Scope::Admin)?);
    if replaced.is_none() && !form.has("client") && request.client_choices().await?.len() > 1 {
        return Err(Failure::invalid("Choose the client that it belongs to."));
    }
    let sync_is_edited = edits::is_edited(form, "sync_roles");
    let new = NewCredential {
        client: form.parse("client")?,
        channel: Some(spec.channel),
        uses: credential_form::lender(form)?,
        sync: sync_is_edited.then(|| form.has("sync_roles")),
        sync_roles: sync_is_edited.then_some(form.parse_all("sync_roles")?),

        fields: credential_form::read(&spec.credential, form)?,
        ..NewCredential::default()
    };
    let stored = request.engine.credentials(tenant).put(replaced.map(|it| it.id), new).await?;
    let outcome = match stored.status {
        _ if stored.replacement.is_some() => {
            return Ok(Done::new(
                address(&stored),
                "Saved. The old login stays in use until the new one has worked.",
            ));
        }
        CredentialStatus::Working => {
            "The credential works and is saved. Invoices that waited for it are on their way."
        }
        CredentialStatus::Untested => {
            "The credential is saved, but the network has given no answer, so it is untested."
        }
        CredentialStatus::Refused => "Saved. The network still refuses the credential's login.",
    };
    let fetches = if stored.sync { " It fetches invoices." } else { "" };
    let signs = if stored.signs_offline { " It signs offline invoices." } else { "" };
    Ok(Done::new(PATH, format!("{outcome}{fetches}{signs}")))
}

async fn test(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let tested =
        request.engine.credentials(request.tenant(Scope::Admin)?).test(parse_id(&id, "credential")?).await?;
    Ok(match tested.status {
        CredentialStatus::Working if tested.replacement.is_some() => Done::new(
            address(&tested),
            "Tested just now: the old login works, and the new one has not taken over.",
        ),
        CredentialStatus::Working if !tested.warnings.is_empty() => {
            Done::new(address(&tested), "Tested just now: it logs in, but see the warning.")
        }
        CredentialStatus::Working => Done::new(PATH, format!("The credential for {} works.", tested.seller)),
        _ => Done::new(address(&tested), "Tested just now: the network refuses it."),
    })
}

async fn remove(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    request.engine.credentials(request.tenant(Scope::Admin)?).remove(parse_id(&id, "credential")?).await?;
    Ok(Done::new(PATH, "The credential is removed."))
}

fn not_saved(mut failure: Failure) -> Failure {
    failure.explanation = html! { p { "Nothing was saved." } (failure.explanation) };
    failure
}

/// The channel that the request names, or else the first one.
fn chosen_channel(request: &PageRequest) -> Result<&'static ChannelSpec> {
    let named: Option<Channel> = request.form.parse("channel")?;
    let found = request.engine.specs().find(|spec| named.is_none_or(|channel| channel == spec.channel));
    Ok(found.ok_or(Error::NotFound("credential form for that channel"))?)
}

/// The form with the seller's field filled in.
fn with_seller(typed: &Form, spec: &ChannelSpec, seller: &TaxId) -> Form {
    typed.with(spec.credential.seller.name, Some(spec.credential.seller_value(seller)))
}

async fn all(request: &PageRequest, client: Option<ClientId>, channel: Channel) -> Result<Vec<Credential>> {
    let (mut found, mut paging) = (Vec::new(), Paging::first(Paging::MAX_LIMIT));
    loop {
        let page = request
            .engine
            .credentials(request.tenant(Scope::Admin)?)
            .list(client.clone(), paging.clone())
            .await?;
        found.extend(page.items.into_iter().filter(|it| it.channel == channel));
        let Some(next) = page.next else { return Ok(found) };
        paging.cursor = Some(next);
    }
}

/// Only the operator may borrow.
async fn lenders(
    request: &PageRequest,
    spec: &ChannelSpec,
    borrower: Option<&Credential>,
) -> Result<Vec<Credential>> {
    let mut found = all(request, None, spec.channel).await?;
    found.retain(|it| {
        let can_lend = spec.credential.lender_kinds.contains(&it.kind.as_str());
        request.is_operator() && can_lend && it.uses.is_none() && Some(it.id) != borrower.map(|it| it.id)
    });
    Ok(found)
}

fn test_button(request: &PageRequest, credential: &Credential) -> Markup {
    credential_upkeep::button(request, credential, "test", "Test now")
}

fn kind(credential: &Credential) -> String {
    format!("{}{}", if credential.uses.is_some() { "borrowed " } else { "" }, credential.kind)
}

fn status(credential: &Credential) -> Markup {
    html! {
        @match credential.status {
            CredentialStatus::Working if credential.has_warning(Problem::NO_PERMISSION) => (ui::badge(Tone::Bad, "Lacks a right")),
            CredentialStatus::Working => (ui::badge(Tone::Good, "Works")),
            CredentialStatus::Untested => (ui::badge(Tone::Warn, "Untested")),
            CredentialStatus::Refused if credential.version == 0 => (ui::badge(Tone::Warn, "No login yet")),
            CredentialStatus::Refused => (ui::badge(Tone::Bad, "Refused")),
        }
        @match credential.replacement.as_ref().map(|it| it.status) {
            Some(ReplacementStatus::Pending) => { " " (ui::badge(Tone::Warn, "New login pending")) }
            Some(ReplacementStatus::Refused) => { " " (ui::badge(Tone::Bad, "New login refused")) }
                        None => {}
        }
        @match credential.enrollment.as_ref().map(|it| it.status) {
            Some(EnrollmentStatus::Pending) => { " " (ui::badge(Tone::Warn, "Certificates ordered")) }
            Some(EnrollmentStatus::Refused) => { " " (ui::badge(Tone::Bad, "Certificates refused")) }
            None => {}
        }
    }
}

fn expiry(credential: &Credential, now: Timestamp) -> Markup {
    let Some(at) = credential.expires_at else { return html! { span .quiet { "No date" } } };
    let left = at.duration_since(now);
    html! {
        (time::day(time::local(at).date())) " "
        @if at <= now { (ui::badge(Tone::Bad, "Expired")) }
        @else if credential.has_warning(Problem::CREDENTIAL_EXPIRING) { (ui::badge(Tone::Warn, format!("in {}", time::span(left.as_secs())))) }
    }
}
