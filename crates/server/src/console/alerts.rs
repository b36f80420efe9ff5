//! The alerts that Kwit has raised. They are a record: the care list says what still needs doing.

use axum::{Router, routing::get};
use kwit_engine::{Alert, AlertFilter, AlertSeverity, Scope};
use maud::{Markup, html};

use super::{
    Result, invoices,
    session::PageRequest,
    ui::{self, Screen, Tone, time},
};
use crate::App;

pub(super) const PATH: &str = "/console/alerts";

pub(super) fn routes() -> Router<App> {
    Router::new().route(PATH, get(list))
}

async fn list(request: PageRequest) -> Result<Screen> {
    let tenant = request.tenant(Scope::Read)?;
    let page = request.engine.monitoring(tenant).alerts(AlertFilter::default(), request.paging()).await?;
    let advice = |alert: &Alert| {
        html! { p .quiet {
            (ui::prose(&alert.next_step))
            @if let Some(&first) = alert.about.invoices.first() {
                " " a href=(invoices::address(first)) {
                    (if alert.about.count > 1 { "Open the first invoice" } else { "Open the invoice" })
                }
            }
        } }
    };
    let body = html! {
        section .card {
            @if page.items.is_empty() { (ui::empty("No alerts have been raised.")) }
            @else { ol .timeline { @for alert in &page.items { (item(&request, alert, advice(alert))) } } }
        }
        (ui::pager(&request, PATH, page.next.as_deref()))
    };
    let lead = "What Kwit has warned of, newest first. The care list shows what still needs you.";
    Ok(Screen::new("Alerts", body).lead(lead))
}

/// One step of a timeline.
pub(super) fn item(request: &PageRequest, alert: &Alert, more: Markup) -> Markup {
    let (tone, severity) = match alert.severity {
        AlertSeverity::Critical => (Tone::Bad, "Urgent"),
        AlertSeverity::Warning => (Tone::Warn, "Warning"),
    };
    html! {
        li .(tone) {
            p { (ui::prose(&alert.message)) }
            (more)
            small {
                (severity) " · " (time::moment(alert.raised_at))
                @if let Some(client) = alert.about.client.as_ref().filter(|_| request.is_operator()) { " · " (client) }
            }
        }
    }
}
