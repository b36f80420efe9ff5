//! `kwit send`: takes files in, and then works on the store like any other node.

mod report;

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use kwit_core::{Channel, ClientId, InvoiceId, Mode, Replaced, settings::duration};
use kwit_engine::{Engine, Entry, IntakeOptions, Role, Route, TenantScope, Upload};
use tokio_util::sync::CancellationToken;

use self::report::{Row, SendReport};
use crate::{
    cli::Global,
    exit::{Exit, usage},
    inputs::{self, Inputs, Skipped},
    output::{Output, note},
    signals,
};

#[derive(Args)]
pub struct Arguments {
    /// Invoices as XML, JSON or hybrid PDF, JSON Lines, ZIPs or folders; - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The client that owns the invoices [default: local]
    #[arg(long)]
    client: Option<ClientId>,
    /// The network, where the document does not name it
    #[arg(long)]
    channel: Option<Channel>,
    /// auto, online or batch
    #[arg(long)]
    mode: Option<Mode>,
    /// The invoices were issued offline, and get both QR links at once
    #[arg(long)]
    issued_offline: bool,
    /// seller: pick each invoice's client by its seller's tax id
    #[arg(long, conflicts_with = "client")]
    route: Option<Route>,
    /// Your own reference [default: the file's name]
    #[arg(long, value_name = "TEXT")]
    external_id: Option<String>,
    /// A label of your own, or a JSON object of them; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = labels)]
    metadata: Vec<kwit_core::Metadata>,
    /// The offline invoice that this one replaces: its id, its file's SHA-256 hash, or its first QR link
    #[arg(long, value_name = "ID|HASH", allow_hyphen_values = true)]
    technical_correction_of: Option<Replaced>,
    /// Let these doubts through: rule ids with commas between them; may be repeated
    #[arg(long, value_name = "RULE")]
    allow: Vec<String>,
    /// Send also the files whose invoices were cancelled
    #[arg(long)]
    again: bool,
    #[command(flatten)]
    copies: super::copy_options::CopyOptions,
    /// Wait for the receipts too, and write them here
    #[arg(long, value_name = "DIR", conflicts_with_all = ["no_wait", "dry_run"])]
    receipts: Option<PathBuf>,
    /// Only take the invoices in, and leave delivery to `kwit serve`
    #[arg(long)]
    no_wait: bool,
    /// Show what would be taken in, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// How long to wait for the verdicts
    #[arg(long, default_value = "10m", value_parser = duration)]
    timeout: Duration,
}

pub async fn run(arguments: Arguments, global: &Global, out: Output) -> Result<Exit> {
    let inputs = Inputs::new(arguments.paths.clone(), arguments.receipts.as_deref(), arguments.options())?;
    let engine = super::open(global).await?;
    if let Some(folder) = &arguments.receipts {
        std::fs::create_dir_all(folder).map_err(|error| usage(format!("{}: {error}", folder.display())))?;
    }
    let stop = signals::stop_token()?;

    let upload = engine
        .intake(&TenantScope::Operator)
        .begin_upload(arguments.dry_run)
        .keeping_cancelled(!arguments.again);
    let skipped = Skipped::default();
    let taken = take_in(&upload, inputs.entries_to_send(skipped.clone()), arguments.dry_run, &stop).await;
    let skipped = skipped.tell(out);
    upload.finish().await?;
    let rows = taken?;
    if rows.is_empty() && !stop.is_cancelled() {
        return Err(inputs::none_found(skipped));
    }
    let cut_short = stop.is_cancelled();

    if arguments.no_wait && !arguments.dry_run && !engine.has_server().await? {
        note(
            "warning: no `kwit serve` is working on this store. Nothing goes until one does, or `kwit send` runs again without --no-wait.",
        );
    }
    let mut is_done = true;
    if !arguments.no_wait && !arguments.dry_run && !cut_short {
        let ids: Vec<_> = rows.iter().filter_map(Row::id).collect();
        is_done = deliver(&engine, ids, arguments.receipts.is_some(), arguments.timeout, &stop).await?;
    }
    let exit = SendReport::new(&engine, out, arguments.receipts).print(&rows, skipped).await?;
    if !is_done && exit == Exit::Done {
        note(
            "A receipt that its network keeps only for a time is not archived yet. Run this again, or `kwit serve`.",
        );
    }
    if !arguments.dry_run && !stop.is_cancelled() {
        // Where no server ever runs, nothing else would. The invoices have been reported, so a failure changes nothing.
        if let Some(Err(error)) = stop.run_until_cancelled(engine.forget_what_is_old()).await {
            tracing::warn!(%error, "old events could not be deleted");
        }
    }
    Ok(if (cut_short || !is_done) && exit == Exit::Done { Exit::UnderWay } else { exit })
}

impl Arguments {
    fn options(&self) -> IntakeOptions {
        IntakeOptions {
            client: self.client.clone(),
            channel: self.channel,
            mode: self.mode,
            issued_offline: self.issued_offline.then_some(true),
            route: self.route,
            external_id: self.external_id.clone(),
            metadata: (!self.metadata.is_empty())
                .then(|| self.metadata.iter().flatten().map(|(k, v)| (k.clone(), v.clone())).collect()),
            technical_correction_of: self.technical_correction_of,
            allow: Some(self.allow.iter().collect()),
            ..self.copies.intake_options()
        }
    }
}

fn labels(text: &str) -> Result<kwit_core::Metadata, String> {
    match text.split_once('=') {
        _ if text.starts_with('{') => serde_json::from_str(text).map_err(|error| error.to_string()),
        Some((name, value)) => Ok([(name.to_owned(), value.to_owned())].into()),
        None => Err("a label is written NAME=VALUE".to_owned()),
    }
}

async fn take_in(
    upload: &Upload,
    entries: impl Iterator<Item = Entry> + Send + 'static,
    dry_run: bool,
    stop: &CancellationToken,
) -> Result<Vec<Row>> {
    let progress = ProgressBar::new_spinner().with_style(style("{spinner} {pos} taken in"));
    let (mut results, mut rows) = (upload.take(entries), Vec::new());
    let cut_off = |taken: usize| format!("only {taken} files were taken in; run this again");
    while !stop.is_cancelled()
        && let Some(chunk) = results.next().await.with_context(|| cut_off(rows.len()))?
    {
        rows.extend(chunk.into_iter().map(|it| (it.place, Row::new(it.name, it.result, dry_run))));
        progress.set_position(rows.len() as u64);
    }
    progress.finish_and_clear();
    rows.sort_unstable_by_key(|(place, _)| *place);
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

/// Says whether all that it waited for has happened.
async fn deliver(
    engine: &Engine,
    ids: Vec<InvoiceId>,
    with_receipts: bool,
    timeout: Duration,
    stop: &CancellationToken,
) -> Result<bool> {
    let mut watch = engine.watch(&ids, with_receipts).await?;
    drop(ids);
    let (worker, done) = (engine.clone(), stop.child_token());
    let worker_stop = done.clone();
    let working = tokio::spawn(async move { worker.deliver(Role::OneShot, &worker_stop).await });

    let total = watch.left();
    let progress = ProgressBar::new(total as u64).with_style(style("{bar:40} {pos}/{len} done, {elapsed}"));
    let watching = async {
        while watch.left() > 0 {
            // Each step of a batch frees what the next does not reuse, and the allocator would keep it for a second.
            mimalloc::collect(true);
            // The worker logs a store that is down, and carries on when it is back.
            if watch.advance().await.is_err() {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            progress.set_position((total - watch.left()) as u64);
        }
    };
    let _ = tokio::time::timeout(timeout, stop.run_until_cancelled(watching)).await;
    done.cancel();
    progress.finish_and_clear();
    working.await?;
    Ok(watch.is_done().await?)
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
