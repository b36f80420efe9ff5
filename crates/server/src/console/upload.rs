//! Handing in files from the browser, and what became of each.

use std::{collections::BTreeSet, iter};

use axum::{Router, extract::State, routing::get};
use kwit_core::Invoice;
use kwit_engine::{
    Archive, ArchiveLimits, Entry, Error, Format, Intake, IntakeOptions, Route, Scope, Submission, Taken,
};
use maud::{Markup, html};

use super::{
    Result, copies, form, invoices,
    session::PageRequest,
    spooled::SpooledFile,
    ui::{self, Failure, Input, Screen, Tone, words},
};
use crate::App;

pub(super) const PATH: &str = "/console/upload";

const MAX_ARCHIVES: usize = 50;
/// Of each kind of result. The counts cover all.
const MAX_ROWS: usize = 500;
/// No client can have this name.
const BY_SELLER: &str = "*";
const CORRECTION_OF: &str = "technical_correction_of";
const COPY_FIELDS: [&str; 4] = ["copy_to_email", "copy_lang", "copy_to_channel", "format"];
const SECOND_CHANNELS: [(&str, &str); 3] =
    [("", "Nothing else"), ("PEPPOL", "Peppol"), ("DE-XRECHNUNG", "XRechnung")];
const FORMATS: [(&str, &str); 3] = [("", "UBL"), ("cii", "CII"), ("factur-x", "A Factur-X or ZUGFeRD PDF")];
const UNSPOOLED: Error = Error::Internal("an upload could not be spooled");

type Entries = Box<dyn ExactSizeIterator<Item = Entry> + Send>;

#[derive(Default)]
struct UploadReport {
    taken: Vec<(String, Taken)>,
    refused: Vec<(String, Failure)>,
    /// The rule ids of the doubts that refused some.
    doubts: BTreeSet<String>,
    new: u64,
    repeated: u64,
    faulty: u64,
}

pub(super) fn routes() -> Router<App> {
    Router::new().route(
        PATH,
        get(async |request: PageRequest| screen(&request, Markup::default(), &BTreeSet::new()).await)
            .post(receive),
    )
}

/// The page for uploading the technical correction of `invoice`.
pub(super) fn correcting(invoice: &Invoice) -> String {
    form::link(PATH, &[("client", invoice.client.as_str()), (CORRECTION_OF, &invoice.id.to_string())])
}

/// `doubts` are those that the last upload met, which the next may allow.
async fn screen(request: &PageRequest, results: Markup, doubts: &BTreeSet<String>) -> Result<Screen> {
    request.tenant(Scope::Submit)?;
    let (form, clients) = (&request.form, request.client_choices().await?);
    let named = clients.iter().map(|client| (client.as_str(), client.as_str()));
    let body = html! {
        (results)
        form .card.narrow method="post" action=(PATH) enctype="multipart/form-data" {
            (request.token())
            label .drop {
                strong { "Drop invoices here, or choose files" }
                small { "XML, JSON or hybrid PDF files, or a ZIP of them. Up to 10\u{a0}000 invoices and 100 MB at once." }
                input type="file" name="files" multiple required accept=".xml,.json,.pdf,.jsonl,.zip";
                output {}
            }
            @if clients.len() > 1 {
                (ui::select(form, "client", "Client", [(BY_SELLER, "Find each invoice's client by the seller's NIP")].into_iter().chain(named)))
            }
            (ui::checkbox(form, "issued_offline", "yes", "These were issued offline", "The buyer may have them already, with two QR codes."))
            details open[form.has(CORRECTION_OF)] {
                summary { "This is a technical correction" }
                (Input::new(CORRECTION_OF, "The offline invoice that it replaces")
                    .hint("The link of that invoice's first QR code, the SHA-256 hash of its file, or Kwit's id for it.")
                    .kept(form))
            }
            details open[COPY_FIELDS.iter().any(|name| form.has(name))] {
                summary { "Get the invoices to their buyers" }
                div .stack {
                    (ui::checkbox(form, "copy_to_email", "buyer", "Mail each buyer a copy", "To the address on its invoice, once that is accepted."))
                    (copies::language_select(form, "copy_lang"))
                    (ui::select(form, "copy_to_channel", "After KSeF, also deliver JSON invoices by", SECOND_CHANNELS))
                    (ui::select(form, "format", "Outside KSeF, write JSON invoices as", FORMATS))
                }
            }
            @for rule in doubts {
                (ui::checkbox(form, "allow", rule, &format!("Allow {rule}"), "Tick this only if the invoices above are right as they are. A filing cannot be withdrawn."))
            }
            div .row {
                button name="check" value="yes" { "Check only" }
                button .primary { "Send" }
            }
            small { "“Check only” stores and sends nothing. A file that Kwit already has is never sent twice." }
        }
    };
    Ok(Screen::new("Upload invoices", body))
}

async fn receive(State(app): State<App>, request: PageRequest) -> Result<Screen> {
    Ok(match take(&app, &request).await {
        Ok((results, doubts)) => screen(&request, results, &doubts).await?,
        Err(failure) => screen(&request, Markup::default(), &BTreeSet::new()).await?.after(failure),
    })
}

async fn take(app: &App, request: &PageRequest) -> Result<(Markup, BTreeSet<String>)> {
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
    let opened = tokio::task::spawn_blocking(move || open(files, &options)).await;
    let entries = opened.map_err(|_| Error::Internal("an upload could not be opened"))??;

    let (dry_run, mut report) = (form.has("check"), UploadReport::default());
    let upload = request.engine.intake(tenant).begin_upload(dry_run);
    let (id, mut results) = (upload.id(), upload.take(entries.into_iter().flatten()));
    while let Some(chunk) = results.next().await? {
        chunk.into_iter().for_each(|it| report.add(it.name, it.result));
    }
    drop(results);
    upload.finish().await?;
    let mut doubts = std::mem::take(&mut report.doubts);
    // A box that was ticked for a check is still wanted for sending, and for nothing after that.
    doubts.extend(form.all("allow").filter(|_| dry_run || report.faulty > 0).map(str::to_owned));
    Ok((
        report.show(request, dry_run, &form::link(invoices::PATH, &[("upload_id", &id.to_string())])),
        doubts,
    ))
}

/// The limits hold for all the files together, and are checked before anything is stored.
fn open(files: Vec<SpooledFile>, options: &IntakeOptions) -> Result<Vec<Entries>> {
    let is_archive = |file: &SpooledFile| {
        file.copy_to(Vec::new(), 2).is_ok_and(|head| head == b"PK")
            || file.name.to_lowercase().ends_with(".jsonl")
    };
    let archives = files.iter().filter(|file| is_archive(file)).count();
    if files.is_empty() || archives > MAX_ARCHIVES {
        return Err(Failure::invalid(format!("Choose at least one file, and at most {MAX_ARCHIVES} ZIPs.")));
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
            let message =
                format!("That is more than {} invoices at once. Nothing was taken.", limits.entries);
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
        let message = format!("An invoice may have at most {} MB.", limits.entry_bytes / 1_000_000);
        return Err(Error::invalid("payload-too-large", message));
    }
    let bytes = file.copy_to(Vec::with_capacity(file.size() as usize), u64::MAX).map_err(|_| UNSPOOLED)?;
    Ok(Submission { format: Format::of(&bytes), bytes, options, name: Some(file.name) })
}

impl UploadReport {
    fn add(&mut self, name: String, intake: Intake) {
        *match &intake {
            Ok(taken) if taken.repeated => &mut self.repeated,
            Ok(_) => &mut self.new,
            Err(_) => &mut self.faulty,
        } += 1;
        if let Err(Error::InvalidInvoice(findings)) = &intake {
            self.doubts.extend(findings.iter().filter(|it| it.is_doubt()).map(|it| it.rule.clone()));
        }
        match intake {
            Ok(taken) if self.taken.len() < MAX_ROWS => self.taken.push((name, taken)),
            Err(error) if self.refused.len() < MAX_ROWS => self.refused.push((name, error.into())),
            _ => {}
        }
    }

    fn show(self, request: &PageRequest, dry_run: bool, list: &str) -> Markup {
        let follows = !dry_run && request.may(Scope::Read);
        let refused = self.refused.into_iter().map(|(name, failure)| [html! { (name) }, failure.explanation]);
        let taken = self.taken.iter().map(|(name, Taken { invoice, repeated })| {
            [
                html! { (name) },
                html! {
                    @if follows { (invoices::link(invoice)) } @else { (invoice.number) }
                    @if request.is_operator() { small { (invoice.client) } }
                },
                html! { (words::money(invoice.total, &invoice.currency)) },
                html! {
                    @if *repeated { (ui::badge(Tone::Plain, "Had it already")) " " (words::state(invoice.state)) }
                    @else { (ui::badge(Tone::Good, if dry_run { "Valid" } else { "Taken in" })) }
                    (ui::findings(&invoice.warnings))
                },
            ]
        });
        let shown =
            |count| html! { @if count > MAX_ROWS as u64 { small { "The first " (MAX_ROWS) " are shown." } } };
        html! {
            div .notice.(if self.faulty > 0 { Tone::Warn } else { Tone::Good }) role="status" {
                p {
                    strong {
                        (words::count(self.new, "invoice")) (if dry_run { " ready to send" } else { " taken in" })
                        @if self.repeated > 0 { ", " (words::number(self.repeated)) " already here" }
                        @if self.faulty > 0 { ", " (words::number(self.faulty)) " refused" }
                        "."
                    }
                    @if dry_run { " Nothing was stored or sent. To send them, choose the files again." }
                    @if follows && self.new > 0 { " " a href=(list) { "Follow their delivery" } }
                }
            }
            @if self.faulty > 0 {
                (ui::card("Refused: mend these and upload them again", html! {
                    (ui::table([("File", "name"), ("Why", "text")], refused)) (shown(self.faulty))
                }))
            }
            @if !self.taken.is_empty() {
                (ui::card("In order", html! {
                    (ui::table([("File", "name"), ("Invoice", "name"), ("Total", "figure"), ("Result", "text")], taken))
                    (shown(self.new + self.repeated))
                }))
            }
        }
    }
}
