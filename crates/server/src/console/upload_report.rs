//! What became of each file of an upload. Each outcome has a list of its own, so that no warning is crowded out.

use std::collections::{BTreeMap, BTreeSet};

use kwit_core::{Doubt, Id, Invoice, InvoiceId, State};
use kwit_engine::{Error, Intake, Scope, Taken};
use maud::{Markup, html};

use super::{
    Result, form, invoices, reader,
    session::PageRequest,
    ui::{
        self, Failure, Tone,
        words::{self, number},
    },
};

/// Of each outcome. The counts cover all.
const MAX_ROWS: usize = 500;

type Others = BTreeMap<InvoiceId, Invoice>;

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Refused,
    /// Kwit has this very file, and it has not got through. Uploading it again changes nothing.
    Stuck,
    Warned,
    New,
    Repeated,
}

#[derive(Default)]
struct Files {
    count: u64,
    first: Vec<(String, Intake)>,
}

pub(super) struct UploadReport {
    id: Id,
    dry_run: bool,
    files: BTreeMap<Outcome, Files>,
    /// Those that refused some.
    pub doubts: BTreeSet<Doubt>,
}

impl UploadReport {
    pub fn new(id: Id, dry_run: bool) -> Self {
        Self { id, dry_run, files: BTreeMap::new(), doubts: BTreeSet::new() }
    }

    pub fn add(&mut self, name: String, intake: Intake) {
        let outcome = match &intake {
            Err(_) => Outcome::Refused,
            Ok(Taken { repeated: false, invoice })
                if invoice.warnings.is_empty() && invoice.problem.is_none() =>
            {
                Outcome::New
            }
            Ok(Taken { repeated: false, .. }) => Outcome::Warned,
            Ok(it)
                if self.is_twice(it)
                    || it.invoice.state.is_under_way()
                    || it.invoice.state == State::Accepted =>
            {
                Outcome::Repeated
            }
            Ok(_) => Outcome::Stuck,
        };
        if let Err(Error::InvalidInvoice(findings)) = &intake {
            self.doubts.extend(
                findings.iter().filter(|it| it.is_doubt()).filter_map(|it| it.rule.parse::<Doubt>().ok()),
            );
        }
        let files = self.files.entry(outcome).or_default();
        files.count += 1;
        if files.first.len() < MAX_ROWS {
            files.first.push((name, intake));
        }
    }

    pub fn has_refused(&self) -> bool {
        self.files.contains_key(&Outcome::Refused)
    }

    fn count(&self, outcome: Outcome) -> u64 {
        self.files.get(&outcome).map_or(0, |it| it.count)
    }

    fn is_twice(&self, taken: &Taken) -> bool {
        taken.repeated && taken.invoice.upload_id == Some(self.id)
    }

    pub async fn show(self, request: &PageRequest) -> Result<Markup> {
        // The other invoice that has a refused file's number, or that has taken a stuck one's place.
        let (mut others, invoices) = (Others::new(), request.engine.invoices(request.tenant(Scope::Submit)?));
        for (_, intake) in self.files.values().flat_map(|it| &it.first) {
            match intake {
                Err(Error::DuplicateNumber(id)) => {
                    others.extend(invoices.by_ids(vec![*id]).await.into_iter().flatten().map(|it| (*id, it)))
                }
                Ok(it) if it.repeated && it.invoice.state == State::Rejected => {
                    others.extend(
                        invoices.related(it.invoice.id).await?.successor.map(|other| (it.invoice.id, other)),
                    );
                }
                _ => {}
            }
        }
        // Thousands of findings take a while to translate.
        let request = request.clone();
        let shown = reader::spawn_blocking(move || self.lists(&request, &others)).await;
        Ok(shown.map_err(|_| Error::Internal("an upload's report could not be written"))?)
    }

    fn lists(&self, request: &PageRequest, others: &Others) -> Markup {
        html! {
            (self.summary(request))
            @for (&outcome, files) in &self.files {
                (ui::card(heading(outcome), html! {
                    @if outcome == Outcome::Refused { (refused(request, &files.first, others)) }
                    @else { (self.taken(request, &files.first, others)) }
                    @if files.count > MAX_ROWS as u64 {
                        small { (t!("These are the first {shown} of {all}.", shown = number(MAX_ROWS), all = number(files.count))) }
                    }
                }))
            }
        }
    }

    fn summary(&self, request: &PageRequest) -> Markup {
        let new = self.count(Outcome::New) + self.count(Outcome::Warned);
        let first = match self.dry_run {
            true => t!("{count} {count:invoice|invoices} ready to send", count = number(new)),
            false => t!("{count} {count:invoice|invoices} taken in", count = number(new)),
        };
        let counted = |outcome| Some(self.count(outcome)).filter(|&count| count > 0).map(number);
        let parts = [
            Some(first),
            counted(Outcome::Warned).map(|count| t!("{count} of them with warnings", count)),
            counted(Outcome::Repeated).map(|count| t!("{count} already here", count)),
            counted(Outcome::Stuck).map(|count| t!("{count} already here and not filed", count)),
            counted(Outcome::Refused).map(|count| t!("{count} refused", count)),
        ];
        let is_clean = self.files.keys().all(|it| matches!(it, Outcome::New | Outcome::Repeated));
        let list = form::link(invoices::PATH, &[("upload_id", &self.id.to_string())]);
        html! {
            div .notice.(if is_clean { Tone::Good } else { Tone::Warn }) role="status" {
                p {
                    strong { (Vec::from_iter(parts.into_iter().flatten()).join(", ")) "." }
                    @if self.dry_run { " " (t!("Nothing was stored or sent. To send them, choose the files again.")) }
                    @else if new > 0 {
                        " " (t!("The network has yet to accept them."))
                        @if request.may(Scope::Read) { " " a href=(list) { (t!("Follow their delivery")) } }
                    }
                }
            }
        }
    }

    fn taken(&self, request: &PageRequest, files: &[(String, Intake)], others: &Others) -> Markup {
        let row = |(name, it): (&String, &Taken)| {
            let (invoice, is_twice) = (&it.invoice, self.is_twice(it));
            let is_stored = !self.dry_run || it.repeated && !is_twice;
            [
                html! { (name) },
                html! {
                    @if is_stored && request.may(Scope::Read) { (invoices::link(invoice)) } @else { (invoice.number) }
                    @if request.is_operator() { small { (invoice.client) } }
                },
                html! { (words::money(invoice.total, &invoice.currency)) },
                html! {
                    @if is_twice { (ui::badge(Tone::Plain, t!("Twice in this upload"))) }
                    @else if it.repeated { (words::invoice_state(invoice)) }
                    @else if self.dry_run { (ui::badge(Tone::Good, t!("Valid"))) }
                    @else if invoice.state.is_under_way() { (ui::badge(Tone::Good, t!("Taken in"))) }
                    @else { (words::invoice_state(invoice)) }
                    @if let Some(other) = others.get(&invoice.id).filter(|_| invoice.state == State::Rejected) {
                        p { (rich!("Its place has been taken by {successor}", successor = html! { (named(request, other)) " " (words::invoice_state(other)) })) }
                    } @else if let Some(problem) = invoice.problem.as_ref().filter(|_| !is_twice) { p { (ui::prose(&problem.message)) } }
                    (ui::findings(&invoice.warnings))
                },
            ]
        };
        let columns =
            [(t!("File"), "name"), (t!("Invoice"), "name"), (t!("Total"), "figure"), (t!("Result"), "text")];
        ui::table(columns, files.iter().filter_map(|(name, it)| Some((name, it.as_ref().ok()?))).map(row))
    }
}

fn heading(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Refused => t!("Refused: fix these and upload them again"),
        Outcome::Stuck => t!("Already here and not filed: the same file is not sent again"),
        Outcome::Warned => t!("With warnings"),
        Outcome::New => t!("In order"),
        Outcome::Repeated => t!("Already here"),
    }
}

fn refused(request: &PageRequest, files: &[(String, Intake)], others: &Others) -> Markup {
    let why = |error: &Error| match error {
        Error::DuplicateNumber(id) => html! { p { @match others.get(id) {
            Some(other) => (rich!("The seller has used the number {number} already, for an invoice with other content.", number = named(request, other))),
            // A check stores nothing, so the other one is gone again.
            None => (t!("Another file of this upload has the same number, and other content.")),
        } } },
        error => Failure::from(error.clone()).explanation,
    };
    let rows = files.iter().filter_map(|(name, it)| Some([html! { (name) }, why(it.as_ref().err()?)]));
    ui::table([(t!("File"), "name"), (t!("Why"), "text")], rows)
}

fn named(request: &PageRequest, invoice: &Invoice) -> Markup {
    if request.may(Scope::Read) {
        invoices::link(invoice)
    } else {
        html! { (invoice.number) }
    }
}
