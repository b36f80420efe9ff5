//! The alerts that Kwit has raised. They are a record: the care list says what still needs doing.

use axum::{
    Router,
    response::{IntoResponse, Response},
    routing::get,
};
use kwit_core::{ClientId, EmailAddress};
use kwit_engine::{Alert, AlertFilter, AlertKind, AlertSeverity, Scope, TenantScope};
use maud::{Markup, html};

use super::{
    Result, admin, care, invoices,
    session::PageRequest,
    ui::{self, Done, Failure, Screen, Tone, time},
};
use crate::App;

pub(super) const PATH: &str = "/console/alerts";

pub(super) fn routes() -> Router<App> {
    Router::new().route(PATH, get(async |request: PageRequest| list(&request).await).post(send_test))
}

async fn list(request: &PageRequest) -> Result<Screen> {
    let tenant = request.tenant(Scope::Read)?;
    let page = request.engine.monitoring(tenant).alerts(AlertFilter::default(), request.paging()).await?;
    let advice = |alert: &Alert| {
        html! { p .quiet {
            (ui::prose(&alert.next_step))
            @if let Some(id) = alert.about.credential.filter(|_| request.may(Scope::Admin)) {
                " " a href={ (admin::CREDENTIALS) "/" (id) } { (t!("Open the credential")) }
            }
            @if matches!(alert.kind, AlertKind::CareNeeded | AlertKind::DeadlinePassed) { " " a href=(care::PATH) { (t!("Open the care list")) } }
            @if let Some(&first) = alert.about.invoices.first() {
                " " a href=(invoices::address(first)) {
                    (if alert.about.count > 1 { t!("Open the first invoice") } else { t!("Open the invoice") })
                }
            }
        } }
    };
    let body = html! {
        section .card {
            @if page.items.is_empty() { (ui::empty_list(request, t!("No alerts have been raised."))) }
            @else { ol .timeline { @for alert in &page.items { (item(request, alert, advice(alert))) } } }
        }
        (ui::pager(&request.form, PATH, page.next.as_deref()))
        @if request.may(Scope::Admin) { (by_mail(request, tenant).await?) }
    };
    let lead = t!("What Kwit has warned of, newest first. The care list shows what still needs you.");
    Ok(Screen::new(t!("Alerts"), body).lead(lead))
}

/// Who is mailed the alerts that this key sees.
async fn by_mail(request: &PageRequest, tenant: &TenantScope) -> Result<Markup> {
    let client = tenant.narrow(None)?;
    let listed = match client.clone() {
        Some(name) => request.engine.clients(tenant).get(name).await?.alert_emails,
        None => request.engine.config().alert_emails.clone(),
    };
    let listed = Vec::from_iter(listed.iter().map(EmailAddress::as_str)).join(", ");
    let content = html! {
        p {
            @match (&client, listed.is_empty()) {
                (Some(_), true) => (t!("Nobody is on this client's list.")),
                (None, true) => (ui::sentence(t!("Nobody is in the setting `alerts.emails`, whose addresses get every client's alerts."))),
                (_, false) => (t!("On the list: {listed}.", listed)),
            }
            " "
            a href=(admin::mail_settings(client.as_ref().unwrap_or(&ClientId::local()))) {
                (if client.is_some() { t!("Change the list") } else { t!("Each client has a list of its own too") })
            }
        }
        @if !listed.is_empty() { (test_form(request, client.as_ref())) }
    };
    Ok(ui::card(t!("Alerts by mail"), content))
}

/// With no client, the test goes to the operator's list.
pub(super) fn test_form(request: &PageRequest, client: Option<&ClientId>) -> Markup {
    html! {
        form method="post" action=(PATH) {
            (request.token())
            input type="hidden" name="client" value=[client];
            button { (t!("Send a test mail")) }
        }
    }
}

async fn send_test(request: PageRequest) -> Result<Response> {
    let client: Option<ClientId> = request.form.parse("client")?;
    let tests =
        request.engine.monitoring(request.tenant(Scope::Admin)?).send_test_mail(client.clone()).await?;
    if tests.iter().any(|it| !it.sent) {
        return Err(Failure::explained(html! {
            @for it in &tests { @match &it.problem {
                None => p { (t!("The relay has taken the test for {email}.", email = it.email)) },
                Some(problem) => { p { (t!("The test for {email} has failed.", email = it.email)) } (ui::problem(problem)) },
            } }
        }));
    }
    let back = client.as_ref().map_or(PATH.to_owned(), admin::mail_settings);
    Ok(Done::new(back, t!("The relay has taken the test. Check that it arrives, and that its link works."))
        .into_response())
}

/// One step of a timeline.
pub(super) fn item(request: &PageRequest, alert: &Alert, more: Markup) -> Markup {
    let (tone, severity) = match alert.severity {
        AlertSeverity::Critical => (Tone::Bad, t!("Urgent")),
        AlertSeverity::Warning => (Tone::Warn, t!("Warning")),
    };
    html! {
        li .(tone) {
            p { (ui::prose_without(&alert.message, alert.about.code.as_deref())) }
            (more)
            small {
                (severity) " · " (time::moment(alert.raised_at))
                @if let Some(client) = alert.about.client.as_ref().filter(|_| request.is_operator()) { " · " (client) }
            }
        }
    }
}
