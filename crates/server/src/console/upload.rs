//! Handing in files from the browser.

use std::{collections::BTreeSet, iter};

use axum::{Router, extract::State, routing::get};
use kwit_core::{Channel, Doubt, Invoice};
use kwit_engine::{Archive, ArchiveLimits, Entry, Error, Format, IntakeOptions, Route, Scope, Submission};
use maud::{Markup, html};

use super::{
    Result, copies, form, reader,
    session::PageRequest,
    spooled::SpooledFile,
    ui::{self, Failure, Input, Screen, names, words::number},
    upload_report::UploadReport,
};
use crate::App;

pub(super) const PATH: &str = "/console/upload";

const MAX_ARCHIVES: usize = 50;
/// No client can have this name.
const BY_SELLER: &str = "*";
const CORRECTION_OF: &str = "technical_correction_of";
const COPY_FIELDS: [&str; 4] = ["copy_to_email", "copy_lang", "copy_to_channel", "format"];
const UNSPOOLED: Error = Error::Internal("an upload could not be spooled");

type Entries = Box<dyn ExactSizeIterator<Item = Entry> + Send>;

pub(super) fn routes() -> Router<App> {
    Router::new().route(
        PATH,
        get(async |request: PageRequest| screen(&request, Markup::default(), &BTreeSet::new()).await)
            .post(receive),
    )
}

/// The button for uploading what takes the place of an invoice that the network has refused, if it is one.
pub(super) fn again(request: &PageRequest, invoice: &Invoice) -> Markup {
    let (client, id) = (("client", invoice.client.as_str()), invoice.id.to_string());
    let is_rejected = invoice.state == kwit_core::State::Rejected;
    html! {
        @if !request.may(Scope::Submit) || invoice.copy_of.is_some() {
        } @else if (is_rejected || invoice.has_number_clash()) && invoice.issued_offline && invoice.qr.invoice.is_some() {
            a .button.small href=(form::link(PATH, &[client, (CORRECTION_OF, &id)])) { (t!("Upload a technical correction")) }
        } @else if is_rejected {
            a .button.small href=(form::link(PATH, &[client])) { (t!("Upload a fixed file")) }
        }
    }
}

/// `doubts` are those that the last upload met, which the next may allow.
async fn screen(request: &PageRequest, results: Markup, doubts: &BTreeSet<Doubt>) -> Result<Screen> {
    request.tenant(Scope::Submit)?;
    let (form, clients) = (&request.form, request.client_choices().await?);
    let named = clients.iter().map(|client| (client.as_str(), client.as_str()));
    let channels = [
        ("", t!("Nothing else")),
        (Channel::Peppol.as_str(), "Peppol"),
        (Channel::DeXrechnung.as_str(), "XRechnung"),
    ];
    let formats = [("", "UBL"), ("cii", "CII"), ("factur-x", t!("A Factur-X or ZUGFeRD PDF"))];
    let body = html! {
        (results)
        form .card.narrow method="post" action=(PATH) enctype="multipart/form-data" {
            (request.token())
            label .drop {
                strong { (t!("Drop invoices here, or choose files")) }
                small { (t!("XML, JSON or hybrid PDF files, or a ZIP of them. Up to {most} invoices and 100 MB at once.", most = number(ArchiveLimits::UPLOAD.entries))) }
                input type="file" name="files" multiple required accept=".xml,.json,.pdf,.jsonl,.zip";
                output {}
            }
            @if clients.len() > 1 {
                (ui::select(form, "client", t!("Client"), [(BY_SELLER, t!("Find each invoice's client by the seller's NIP"))].into_iter().chain(named)))
            }
            (ui::checkbox(form, "issued_offline", "yes", t!("These were issued offline"), t!("The buyer may have them already, with two QR codes.")))
            details open[form.has(CORRECTION_OF)] {
                summary { (t!("This is a technical correction")) }
                (Input::new(CORRECTION_OF, t!("The offline invoice that it replaces"))
                    .hint(t!("The link of that invoice's first QR code, the SHA-256 hash of its file, or Kwit's id for it."))
                    .kept(form))
            }
            details open[COPY_FIELDS.iter().any(|name| form.has(name))] {
                summary { (t!("Get the invoices to their buyers")) }
                div .stack {
                    (ui::checkbox(form, "copy_to_email", "buyer", t!("Mail each buyer a copy"), t!("To the address on its invoice, once that is accepted.")))
                    (copies::language_select(form, "copy_lang"))
                    (ui::select(form, "copy_to_channel", t!("After KSeF, also deliver JSON invoices by"), channels))
                    (ui::select(form, "format", t!("Outside KSeF, write JSON invoices as"), formats))
                }
            }
            @for &doubt in doubts {
                (ui::checkbox(form, "allow", doubt.as_str(), &t!("Allow: {doubt}", doubt = names::doubt(doubt)), t!("Tick this only if the invoices above are right as they are. A filing cannot be withdrawn.")))
            }
            div .row {
                button name="check" value="yes" { (t!("Check only")) }
                button .primary { (t!("Send")) }
            }
            small { (t!("“Check only” stores and sends nothing. A file that Kwit already has is never sent twice.")) }
        }
    };
    Ok(Screen::new(t!("Upload invoices"), body).at(form.only(["client", CORRECTION_OF]).link(PATH)))
}

async fn receive(State(app): State<App>, request: PageRequest) -> Result<Screen> {
    Ok(match take(&app, &request).await {
        Ok((results, doubts)) => screen(&request, results, &doubts).await?,
        Err(failure) => screen(&request, Markup::default(), &BTreeSet::new()).await?.after(failure),
    })
}

async fn take(app: &App, request: &PageRequest) -> Result<(Markup, BTreeSet<Doubt>)> {
    let (form, tenant) = (&request.form, request.tenant(Scope::Submit)?);
    let by_seller = form.get("client") == Some(BY_SELLER);
    let options = IntakeOptions {
        client: if by_seller { None } else { tenant.narrow(form.parse("client")?)? },
        route: by_seller.then_some(Route::Seller),
        issued_offline: form.has("issued_offline").then_some(true),
        technical_correction_of: form.parse(CORRECTION_OF)?,
        allow: Some(form.all("allow").collect()),
        format: form.parse("format")?,
        copy_to_email: form.parse("copy_to_email")?,
        copy_to_channel: form.parse("copy_to_channel")?,
        copy_lang: form.parse("copy_lang")?,
        ..IntakeOptions::default()
    };
    let (files, payer) = (form.uploaded.clone(), tenant.acting_for(options.client.as_ref()));
    let _turn = app.shares.upload_seat(payer, files.iter().map(SpooledFile::size).sum()).await;
    let opened = reader::spawn_blocking(move || open(files, &options)).await;
    let entries = opened.map_err(|_| Error::Internal("an upload could not be opened"))??;

    let dry_run = form.has("check");
    let upload = request.engine.intake(tenant).begin_upload(dry_run);
    let (mut report, mut results) =
        (UploadReport::new(upload.id(), dry_run), upload.take(entries.into_iter().flatten()));
    while let Some(chunk) = results.next().await? {
        chunk.into_iter().for_each(|it| report.add(it.name, it.result));
    }
    drop(results);
    upload.finish().await?;
    let mut doubts = std::mem::take(&mut report.doubts);
    // A box that was ticked for a check is still wanted for sending, and for nothing after that.
    doubts.extend(
        form.all("allow")
            .filter(|_| dry_run || report.has_refused())
            .filter_map(|it| it.parse::<Doubt>().ok()),
    );
    Ok((report.show(request).await?, doubts))
}

/// The limits hold for all the files together, and are checked before anything is stored.
fn open(files: Vec<SpooledFile>, options: &IntakeOptions) -> Result<Vec<Entries>> {
    let is_archive = |file: &SpooledFile| {
        file.copy_to(Vec::new(), 2).is_ok_and(|head| head == b"PK")
            || file.name.to_lowercase().ends_with(".jsonl")
    };
    let archives = files.iter().filter(|file| is_archive(file)).count();
    if files.is_empty() || archives > MAX_ARCHIVES {
        return Err(Failure::invalid(t!(
            "Choose at least one file, and at most {most} ZIPs.",
            most = MAX_ARCHIVES
        )));
    }
    let mut limits = ArchiveLimits::UPLOAD;
    limits.unpacked_bytes /= archives.max(1) as u64;

    let (mut opened, mut total) = (Vec::<Entries>::new(), 0);
    for file in files {
        let name = file.name.clone();
        let entries: Entries = match is_archive(&file).then(|| unpack(&file, limits, options)) {
            Some(Ok(archive)) => {
                Box::new(archive.map(move |entry| Entry { name: format!("{name}: {}", entry.name), ..entry }))
            }
            Some(Err(error)) => Box::new(iter::once(Entry { name, submission: Err(error) })),
            None => {
                let options = options.clone();
                Box::new(iter::once_with(move || Entry {
                    name,
                    submission: submission(file, limits, options),
                }))
            }
        };
        total += entries.len();
        if total > limits.entries {
            let message = t!(
                "That is more than {most} invoices at once. Nothing was taken.",
                most = number(limits.entries)
            );
            return Err(Failure::invalid(message));
        }
        opened.push(entries);
    }
    Ok(opened)
}

fn unpack(
    file: &SpooledFile,
    limits: ArchiveLimits,
    options: &IntakeOptions,
) -> kwit_engine::Result<Archive> {
    let copy = tempfile::tempfile().and_then(|copy| file.copy_to(copy, u64::MAX));
    Archive::open(copy.map_err(|_| UNSPOOLED)?, limits, options.clone())
}

fn submission(
    file: SpooledFile,
    limits: ArchiveLimits,
    options: IntakeOptions,
) -> kwit_engine::Result<Submission> {
    if file.size() > limits.entry_bytes {
        return Err(limits.entry_too_large());
    }
    let bytes = file.copy_to(Vec::with_capacity(file.size() as usize), u64::MAX).map_err(|_| UNSPOOLED)?;
    Ok(Submission { format: Format::of(&bytes), bytes, options, name: Some(file.name) })
}
