//! Adding suppliers' invoices from the browser.

use kwit_engine::{Added, Error, MAX_RECEIVED_BYTES, ReceivedInvoice, Scope};
use maud::{Markup, html};

use super::{ADD, address};
use crate::console::{
    Result,
    session::PageRequest,
    spooled::SpooledFile,
    ui::{self, Failure, Screen, Tone},
};

const MOST_FILES: usize = 500;

pub(super) async fn show(request: PageRequest) -> Result<Screen> {
    screen(&request, Markup::default()).await
}

async fn screen(request: &PageRequest, results: Markup) -> Result<Screen> {
    request.tenant(Scope::Submit)?;
    let clients = request.client_choices().await?;
    let body = html! {
        (results)
        form .card.narrow method="post" action=(ADD) enctype="multipart/form-data" {
            (request.token())
            label .drop {
                strong { (t!("Drop suppliers' invoices here, or choose files")) }
                small { (t!("XML or hybrid PDF files, or ANAF's signed ZIPs. Up to {most} files and 100 MB at once.", most = MOST_FILES)) }
                input type="file" name="files" multiple required accept=".xml,.pdf,.zip";
                output {}
            }
            @if clients.len() > 1 { (ui::client_select(&request.form, &clients, Some(t!("Choose the client")))) }
            div .row { button .primary { (t!("Add to the inbox")) } }
            small { (t!("Nothing is sent anywhere. A file that the client already has is not stored twice.")) }
        }
    };
    Ok(Screen::new(t!("Add received invoices"), body).at(ADD.to_owned()))
}

pub(super) async fn receive(request: PageRequest) -> Result<Screen> {
    let files = &request.form.uploaded;
    let fault = match files.len() {
        _ if !request.form.has("client") && request.client_choices().await?.len() > 1 => {
            Some(t!("Choose the client that these invoices are for.").to_owned())
        }
        1..=MOST_FILES => None,
        _ => Some(t!("Choose at least one file, and at most {most}.", most = MOST_FILES)),
    };
    if let Some(fault) = fault {
        return Ok(screen(&request, Markup::default()).await?.after(Failure::invalid(fault)));
    }
    request.tenant(Scope::Submit)?.narrow(request.form.parse("client")?)?;
    let mut rows = Vec::new();
    for file in files {
        let result = match add(&request, file.clone()).await {
            Ok(Added { item, is_new }) => html! {
                (if is_new { ui::badge(Tone::Good, t!("Added")) } else { ui::badge(Tone::Plain, t!("Had it already")) }) " "
                a href=(address(item.id)) { (item.particulars.number.as_deref().unwrap_or(t!("No number"))) }
                (ui::findings(&item.particulars.warnings))
            },
            Err(failure) => html! { (ui::badge(Tone::Bad, t!("Not added"))) (failure.explanation) },
        };
        rows.push([html! { (file.name) }, result]);
    }
    screen(
        &request,
        ui::card(t!("Your files"), ui::table([(t!("File"), "name"), (t!("Result"), "text")], rows)),
    )
    .await
}

async fn add(request: &PageRequest, file: SpooledFile) -> Result<Added<ReceivedInvoice>> {
    // One byte more than is allowed is enough to have it refused.
    let read =
        tokio::task::spawn_blocking(move || file.copy_to(Vec::new(), MAX_RECEIVED_BYTES as u64 + 1)).await;
    let bytes = read.ok().and_then(|it| it.ok()).ok_or(Error::Internal("an upload could not be read"))?;
    Ok(request
        .engine
        .inbox(request.tenant(Scope::Submit)?)
        .add(request.form.parse("client")?, bytes.into())
        .await?)
}
