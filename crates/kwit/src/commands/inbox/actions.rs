//! `kwit inbox add`, `show` and `answer`, and the way to `mark`.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::Subcommand;
use kwit_core::{BuyerAnswer, ClientId, Id};
use kwit_engine::{
    Added, Engine, Error, InboxFilter, MAX_RECEIVED_BYTES, NewAnswer, ReceivedInvoice, TenantScope,
};
use serde_json::json;
use walkdir::WalkDir;

use super::mark;
use crate::{
    commands::{
        ALL,
        decide::actor,
        responses::{self, Wait},
    },
    exit::{Exit, usage},
    output::{self, Output, note, or_dash},
};

#[derive(Subcommand)]
pub enum Action {
    /// Add suppliers' invoices that came another way: XML or hybrid PDF files, or folders of them
    Add {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Whose inbox [default: local]
        #[arg(long)]
        client: Option<ClientId>,
    },
    /// Show a received invoice with its warnings, lines and answers
    Show { id: Id },
    /// Mark received invoices as booked or paid, or give them a note; nothing is sent
    Mark(mark::Arguments),
    /// Answer the supplier, in France and on Peppol; elsewhere the answer is only recorded
    Answer {
        id: Id,
        /// accepted, disputed, refused or paid
        status: BuyerAnswer,
        /// The network's code for a dispute or refusal; leave it out to be shown the codes
        #[arg(long, value_name = "CODE")]
        reason_code: Option<String>,
        /// In words, for the supplier
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        #[command(flatten)]
        wait: Wait,
    },
}

/// `filter` is what was given before the action.
pub async fn run(action: Action, filter: InboxFilter, engine: &Engine, out: Output) -> Result<Exit> {
    let named = filter.client.clone();
    let tenant = &ALL.acting_for(named.as_ref());
    match action {
        Action::Add { paths, client } => add(&paths, client.or(named), engine, out).await,
        Action::Show { id } => show(id, tenant, engine, out).await,
        Action::Mark(arguments) => mark::run(arguments, filter, engine, out).await,
        Action::Answer { id, status, reason_code, reason, wait } => {
            let answered = engine
                .responses(tenant)
                .answer(id, NewAnswer { status, reason_code, reason }, &actor())
                .await;
            responses::see_through(answered, wait, engine, out).await
        }
    }
}

async fn add(paths: &[PathBuf], client: Option<ClientId>, engine: &Engine, out: Output) -> Result<Exit> {
    let mut files = Vec::new();
    for path in paths {
        let is_shown =
            |it: &walkdir::DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
        for entry in
            WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
        {
            let entry = entry.map_err(|error| usage(error.to_string()))?;
            files.extend((!entry.file_type().is_dir()).then(|| entry.into_path()));
        }
    }
    if files.is_empty() {
        return Err(usage("there is no file in that folder"));
    }
    let (mut new, mut known, mut refused) = (0, 0, 0);
    for path in files {
        let file = path.to_string_lossy();
        let bytes = read(&path).map_err(|error| usage(format!("{file}: {error}")))?;
        match engine.inbox(ALL).add(client.clone(), bytes.into()).await {
            Ok(Added { item, is_new }) => {
                *(if is_new { &mut new } else { &mut known }) += 1;
                let word = if is_new { "added" } else { "there already" };
                let warnings = output::findings(&item.particulars.warnings);
                out.show(&json!({"file": file, "new": is_new, "invoice": item}), || {
                    format!("{file}  {word}  {}{warnings}", headline(&item))
                });
            }
            Err(Error::InvalidInvoice(findings)) => {
                refused += 1;
                out.show(&json!({"file": file, "findings": findings}), || {
                    format!("{file}  not added{}", output::findings(&findings))
                });
            }
            Err(error) => return Err(error.into()),
        }
    }
    note(format_args!("{new} added, {known} there already, {refused} not added"));
    Ok(if refused > 0 { Exit::Refused } else { Exit::Done })
}

/// One byte more than is allowed is enough to have it refused.
fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_RECEIVED_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

async fn show(id: Id, tenant: &TenantScope, engine: &Engine, out: Output) -> Result<Exit> {
    let (invoice, answers) =
        (engine.inbox(tenant).get(id).await?, engine.responses(tenant).answers(id).await?);
    let content = match engine.inbox(tenant).content(id).await {
        Err(Error::Conflict { .. }) => None,
        content => Some(content?),
    };
    let attachments: Vec<_> =
        engine.inbox(tenant).attachments(id).await?.into_iter().map(|it| it.name).collect();
    let text = || {
        let (it, mut rows) = (&invoice.particulars, vec![headline(&invoice)]);
        let way = invoice.channel.map_or("by hand".to_owned(), |channel| format!("by {channel}"));
        rows.push(format!(
            "{}, issued {}, came {way} for client {}",
            or_dash(it.form.as_ref()),
            or_dash(it.issue_date),
            invoice.client
        ));
        if let Some(amounts) = &it.amounts {
            let account = it.accounts.iter().map(|it| format!(", to {it}")).collect::<String>();
            rows.push(format!("To pay: {}, due {}{account}", amounts.due, or_dash(it.due_date)));
        }
        let lines = content.iter().flat_map(|it| &it.lines);
        rows.extend(lines.map(|it| {
            format!("{} x {}: {} net, {}% VAT", or_dash(it.quantity), it.name, or_dash(it.net), it.vat_rate)
        }));
        let place = |id: Option<Id>| id.map_or("not in the inbox".to_owned(), |id| id.to_string());
        rows.extend(it.corrects.iter().map(|it| format!("Corrects {} ({})", it.number, place(it.id))));
        rows.extend(invoice.corrected_by.iter().map(|id| format!("Corrected by {id}")));
        rows.extend(attachments.iter().map(|name| format!("Attachment: {name}")));
        rows.extend(invoice.marks.note.iter().map(|text| format!("Note: {text}")));
        rows.extend(answers.iter().map(|it| format!("Answer: {}", responses::describe(it))));
        rows.join("\n  ") + &output::findings(&it.warnings)
    };
    out.show(
        &json!({"invoice": invoice, "content": content, "attachments": attachments, "responses": answers}),
        text,
    );
    Ok(Exit::Done)
}

pub(super) fn headline(invoice: &ReceivedInvoice) -> String {
    let it = &invoice.particulars;
    let marks = [(invoice.marks.booked, "  booked"), (invoice.marks.paid, "  paid")];
    let marks: String = marks.into_iter().filter_map(|(is_set, word)| is_set.then_some(word)).collect();
    let [number, seller, currency] =
        [&it.number, &it.seller.name, &it.currency].map(|it| or_dash(it.as_ref()));
    format!("{}  {number}  {seller}  {} {currency}{marks}", invoice.id, or_dash(it.total))
}
