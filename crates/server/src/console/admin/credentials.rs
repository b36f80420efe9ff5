//! Adding a credential, and one's own page: testing, changing and removing it.

use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use kwit_core::{Channel, ClientId, Problem, TaxId, spec::ChannelSpec};
use kwit_engine::{AddedBy, Credential, CredentialStatus, Error, NewCredential, Scope, all_pages};
use maud::{Markup, html};

use super::{
    credential_faults, credential_form,
    credential_list::{self, expiry, status},
    credential_upkeep, edits, parse_id, signed_login,
};
use crate::App;
use crate::console::{
    Result,
    first_steps::{self, GUIDED},
    form::{self, Form},
    inbox,
    session::PageRequest,
    ui::{self, Done, Failure, Screen, Tone, fact, time},
};

pub(in crate::console) const PATH: &str = "/console/credentials";
pub(in crate::console) const NEW: &str = "/console/credentials/new";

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
        .route(PATH, get(credential_list::show))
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
    helps.then(|| html! { a .button.primary.small href=(target) { (t!("Fix the credential")) } })
}

/// The channel whose credential's fields a problem with this code may name.
pub(in crate::console) fn spec_behind(
    request: &PageRequest,
    problem_code: &str,
    channel: Channel,
) -> Option<&'static ChannelSpec> {
    request.engine.spec(channel).ok().filter(|_| REMEDIABLE.contains(&problem_code))
}

pub(in crate::console) fn address(credential: &Credential) -> String {
    format!("{PATH}/{}", credential.id)
}

/// Given a seller that has a credential already, it leads to that one.
async fn show_new(request: PageRequest) -> Result<Response> {
    let (spec, client) = (chosen_channel(&request)?, request.form.parse::<ClientId>("client")?);
    let stored = all(&request, client.clone(), spec.channel).await?;
    let mut seller = request.form.get("seller").map(TaxId::new);
    if let Some(credential) = stored.iter().find(|it| Some(&it.seller) == seller.as_ref()) {
        return Ok(Redirect::to(&address(credential)).into_response());
    }
    if let Some(client) = client.filter(|_| seller.is_none()) {
        let is_of_channel = |id: &TaxId| {
            spec.credential.seller_has_country || id.as_str().get(..2) == spec.channel.as_str().get(..2)
        };
        let own = request.engine.clients(request.tenant(Scope::Admin)?).get(client).await?.tax_ids;
        seller = own.into_iter().find(|id| is_of_channel(id) && stored.iter().all(|it| it.seller != *id));
    }
    let typed = request
        .form
        .with(spec.credential.seller.name, seller.as_ref().map(|it| spec.credential.seller_value(it)));
    Ok(new_screen(&request, spec, &typed).await?.into_response())
}

async fn new_screen(request: &PageRequest, spec: &ChannelSpec, typed: &Form) -> Result<Screen> {
    let (clients, network) = (request.client_choices().await?, spec.title);
    let lenders = lenders(request, spec, None, &all(request, None, spec.channel).await?);
    let view = typed.only(["client", GUIDED]);
    let page = |channel: Channel| view.with("channel", Some(channel.as_str()));
    let tabs = request
        .engine
        .specs()
        .map(|it| (page(it.channel).link(NEW), it.channel == spec.channel, it.title, None));
    let body = html! {
        (ui::tabs(t!("Networks"), tabs))
        @if request.engine.issues_certificates(spec.channel) {
            div .notice.plain.narrow { p {
                (t!("Do you have only a card or a cloud signature?")) " "
                a href=(page(spec.channel).with(spec.credential.seller.name, typed.get(spec.credential.seller.name)).link(signed_login::PATH)) {
                    (t!("Sign once, and let Kwit obtain its own certificates."))
                }
            } }
        }
        form .card.narrow method="post" action=(NEW) enctype="multipart/form-data" {
            (request.token())
            (page(spec.channel).only(["channel", GUIDED]).hidden())
            (ui::client_select(typed, &clients, (clients.len() > 1).then_some(t!("Choose…"))))
            (credential_form::show(&spec.credential, typed, &lenders, None))
            (inbox::choice(request, spec.channel, typed))
            div .row { button .primary { (t!("Test and save")) } }
        }
        div .narrow { (proofs(spec)) }
    };
    let lead =
        t!("Kwit tries it at {network} first. Invoices that waited for it then go by themselves.", network);
    Ok(Screen::new(t!("New credential for {network}", network), body)
        .lead(lead)
        .at(page(spec.channel).link(NEW)))
}

fn proofs(spec: &ChannelSpec) -> Markup {
    ui::card(
        t!("What a delivered invoice means here"),
        html! { @for (_, worth) in spec.proofs { p { (ui::prose(worth)) } } },
    )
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

async fn screen(
    request: &PageRequest,
    credential: &Credential,
    typed: &Form,
    was_sent: bool,
) -> Result<Screen> {
    let (spec, others) =
        (request.engine.spec(credential.channel)?, all(request, None, credential.channel).await?);
    let borrowers: Vec<_> = others.iter().filter(|it| it.uses == Some(credential.id)).collect();
    let lenders =
        if borrowers.is_empty() { lenders(request, spec, Some(credential), &others) } else { Vec::new() };
    let body = html! {
        // Beside the refusal of a new one, it would be taken for part of that.
        @if let Some(problem) = credential.problem.as_ref().filter(|_| !was_sent) { (ui::notice(Tone::Bad, ui::problem_of(Some(spec), problem))) }
        (credential_upkeep::notices(request, spec, credential))
        div .columns {
            form .card method="post" action=(address(credential)) enctype="multipart/form-data" {
                div {
                    h2 { (t!("Change it")) }
                    small { (t!("What you leave empty stays as it is. A new login takes over only once it has worked.")) }
                }
                (request.token())
                (credential_form::show(&spec.credential, typed, &lenders, Some(credential)))
                (inbox::choice(request, spec.channel, typed))
                div .row { button .primary { (t!("Test and save")) } }
            }
            div .stack {
                (ui::card(t!("As it stands"), facts(request, credential, &borrowers).await?))
                (credential_upkeep::enrollment_card(request, spec, credential))
                (proofs(spec))
                (ui::confirmed(request, &format!("{}/remove", address(credential)), t!("Remove this credential"),
                    t!("The seller's invoices are blocked until there is another. Nothing is revoked at the network.")))
            }
        }
    };
    let title = t!("{network} credential for {seller}", network = spec.title, seller = credential.seller);
    let is_awaited = credential.enrollment.is_some() || credential.replacement.is_some();
    Ok(Screen::new(title, body).refreshed(is_awaited.then_some(5)).at(address(credential)))
}

async fn facts(request: &PageRequest, credential: &Credential, borrowers: &[&Credential]) -> Result<Markup> {
    let lent_to = html! { @for it in borrowers { p { (credential_list::link(it)) } } };
    let signs = if credential.signs_offline { t!("Yes") } else { t!("No: it has no offline certificate") };
    Ok(html! {
        dl {
            (fact(t!("Status"), Some(status(credential, request.now))))
            (fact(t!("Client"), Some(credential.client.as_str())))
            (fact(t!("Added by"), Some(match credential.added_by {
                AddedBy::Operator => t!("The operator"),
                AddedBy::Client => t!("The client, so uploads do not find the client by it"),
            })))
            (fact(t!("Logs in by"), Some(credential_list::login(request, credential).await?)))
            (fact(t!("Lent to"), (!borrowers.is_empty()).then_some(lent_to)))
            (fact(t!("Expires"), Some(expiry(credential, request.now))))
            (fact(t!("May"), credential_upkeep::rights(credential)))
            (fact(t!("Signs offline"), request.engine.issues_certificates(credential.channel).then_some(signs)))
            (fact(t!("Fetches as"), credential.sync.then(|| inbox::role_names(&credential.sync_roles))))
            (fact(t!("Last tested"), credential.tested_at.map(time::moment)))
            (fact(t!("Next test"), credential.retest_at.map(time::moment)))
        }
        (credential_upkeep::button(request, credential, "test", t!("Test now")))
    })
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

/// A form that offers several clients must have one chosen.
pub(super) async fn missing_client(request: &PageRequest) -> Result<Option<Failure>> {
    let is_missing = !request.form.has("client") && request.client_choices().await?.len() > 1;
    Ok(is_missing.then(|| request.form.refuse("client", t!("Choose the client that it belongs to."))))
}

async fn put(request: &PageRequest, spec: &ChannelSpec, replaced: Option<&Credential>) -> Result<Done> {
    let (form, tenant) = (&request.form, request.tenant(Scope::Admin)?);
    let no_client = if replaced.is_none() { missing_client(request).await? } else { None };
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
    let fields = new.fields.clone();
    let put = match no_client {
        Some(failure) => Err(failure),
        None => request
            .engine
            .credentials(tenant)
            .put(replaced.map(|it| it.id), new)
            .await
            .map_err(|error| credential_faults::refusal(spec, form, error)),
    };
    let stored =
        put.map_err(|failure| credential_faults::with_others(failure, spec, form, &fields, replaced))?;
    let lacks_right = stored.has_warning(Problem::NO_PERMISSION);
    let outcome = match stored.status {
        _ if stored.replacement.is_some() => {
            return Ok(Done::new(
                address(&stored),
                t!("Saved. The old login stays in use until the new one has worked."),
            ));
        }
        CredentialStatus::Working if lacks_right => {
            t!("Saved. It logs in, but see the warning.")
        }
        CredentialStatus::Working => {
            t!("The credential works and is saved. Invoices that waited for it are on their way.")
        }
        CredentialStatus::Untested => {
            t!("The credential is saved, but the network has given no answer, so it is untested.")
        }
        CredentialStatus::Refused => t!("Saved. The network still refuses the credential's login."),
    };
    let more = [
        stored.sync.then_some(t!("It fetches invoices.")),
        stored.signs_offline.then_some(t!("It signs offline invoices.")),
    ];
    let message = Vec::from_iter(
        [outcome]
            .into_iter()
            .chain(more.into_iter().flatten().filter(|_| stored.status != CredentialStatus::Refused)),
    )
    .join(" ");
    let is_amiss = stored.status == CredentialStatus::Refused || lacks_right;
    Ok(Done::new(
        if is_amiss { address(&stored) } else { first_steps::next_page(form, PATH.to_owned()) },
        message,
    ))
}

async fn test(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let tested =
        request.engine.credentials(request.tenant(Scope::Admin)?).test(parse_id(&id, "credential")?).await?;
    Ok(match tested.status {
        CredentialStatus::Working if tested.replacement.is_some() => Done::new(
            address(&tested),
            t!("Tested just now: the old login works, and the new one has not taken over."),
        ),
        CredentialStatus::Working if !tested.warnings.is_empty() => {
            Done::new(address(&tested), t!("Tested just now: it logs in, but see the warning."))
        }
        CredentialStatus::Working => {
            Done::new(PATH, t!("The credential for {seller} works.", seller = tested.seller))
        }
        CredentialStatus::Untested => {
            Done::new(address(&tested), t!("The network has given no answer, so it is still untested."))
        }
        CredentialStatus::Refused => {
            Done::new(address(&tested), t!("Tested just now: the network refuses it."))
        }
    })
}

async fn remove(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    request.engine.credentials(request.tenant(Scope::Admin)?).remove(parse_id(&id, "credential")?).await?;
    Ok(Done::new(PATH, t!("The credential is removed.")))
}

pub(super) fn not_saved(mut failure: Failure) -> Failure {
    failure.explanation = html! { p { (t!("Nothing was saved.")) } (failure.explanation) };
    failure
}

/// The channel that the request names, or else the first one.
pub(super) fn chosen_channel(request: &PageRequest) -> Result<&'static ChannelSpec> {
    let named: Option<Channel> = request.form.parse("channel")?;
    let found = request.engine.specs().find(|spec| named.is_none_or(|channel| channel == spec.channel));
    Ok(found.ok_or(Error::NotFound("page"))?)
}

async fn all(request: &PageRequest, client: Option<ClientId>, channel: Channel) -> Result<Vec<Credential>> {
    let credentials = request.engine.credentials(request.tenant(Scope::Admin)?);
    let mut found = all_pages(|paging| credentials.list(client.clone(), paging)).await?;
    found.retain(|it| it.channel == channel);
    Ok(found)
}

/// Only the operator may borrow.
fn lenders(
    request: &PageRequest,
    spec: &ChannelSpec,
    borrower: Option<&Credential>,
    all: &[Credential],
) -> Vec<Credential> {
    let can_lend = |it: &&Credential| {
        spec.credential.lender_kinds.contains(&it.kind.as_str())
            && it.uses.is_none()
            && Some(it.id) != borrower.map(|it| it.id)
    };
    all.iter().filter(|_| request.is_operator()).filter(can_lend).cloned().collect()
}
