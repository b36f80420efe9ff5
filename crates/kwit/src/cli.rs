//! The command line's shape. Each command's own arguments are beside its code.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use kwit_core::Environment;

use crate::commands::{
    alerts, backup, care, clients, copies, credentials, decide, doctor, example, export, folders, inbox,
    keys, lookup, month_end, move_store, payments, pdf, peppol_report, register, responses, sandbox, send,
    serve, status, stripe, validate,
};

const EXIT_STATUS: &str = "Exit status: 0 all accepted or valid; 1 something refused, rejected or blocked; \
2 wrong usage or settings; 3 still under way.";

/// A self-hosted e-invoice gateway.
#[derive(Parser)]
#[command(name = "kwit", version, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// The folder for the store and its key
    #[arg(long, global = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// The settings file [default: kwit.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// sandbox, test, demo or production
    #[arg(long, global = true, value_name = "NAME")]
    pub environment: Option<Environment>,
    /// Short for --environment sandbox
    #[arg(long, global = true, conflicts_with = "environment")]
    pub sandbox: bool,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Deliver files, folders or ZIPs, and wait for the verdicts
    Send(send::Arguments),
    /// Run the API, the console and the workers
    Serve(serve::Arguments),
    /// Check invoices, with no store or network
    Validate(validate::Arguments),
    /// Print an invoice with today's date and a new number
    Example(example::Arguments),
    /// Run the simulated networks alone, for any client
    Sandbox(sandbox::Arguments),
    /// Show counts, backlogs and quotas, or one invoice
    Status(status::Arguments),
    /// List what needs a person
    Care(care::Filter),
    /// List the latest alerts, or mail a test
    Alerts(alerts::Arguments),
    /// Set invoices going again
    Retry(decide::Retry),
    /// Withdraw invoices that cannot have reached the network
    Cancel(decide::Several),
    /// Record what a person found out about an invoice
    Resolve(decide::Resolve),
    /// Take back a person's word that invoices are filed or were dealt with elsewhere
    Reopen(decide::Several),
    /// Give KSeF invoices that have no verdict yet their QR codes
    Offline(decide::Several),
    /// Write invoices and receipts as a ZIP, or their table as a workbook or CSV
    Export(export::Arguments),
    /// Fetch received invoices and list or save them, or add, mark or answer one
    Inbox(Box<inbox::Arguments>),
    /// Show a month's sales or purchases with net and VAT by rate, or write them as a workbook
    Register(register::Arguments),
    /// Say whether a month is complete, for one client or for each; it exits with 0 only if so
    MonthEnd(month_end::Arguments),
    /// List the purchases that are still to be paid, with ready transfer titles
    Payments(payments::Arguments),
    /// Report money that has come for a sent invoice
    Paid(responses::Paid),
    /// List answers and payments, or decide on one that is stuck
    Responses(responses::Arguments),
    /// List the copies for buyers, mail one, or decide on one that is stuck
    Copies(copies::Arguments),
    /// Make a readable copy of an invoice
    Pdf(pdf::Arguments),
    /// Show whether a buyer is in Peppol, and what it takes
    Lookup(lookup::Arguments),
    /// Print a month's direct AS4 messages as CSV, for a provider's reports
    PeppolReport(peppol_report::Arguments),
    /// File invoices from Stripe
    Stripe(stripe::Arguments),
    /// Show the watched folders and their files, or decide on a refused one
    Folders(folders::Arguments),
    /// Manage API keys
    Keys(keys::Arguments),
    /// Manage clients
    Clients(clients::Arguments),
    /// Manage credentials for the networks
    Credentials(credentials::Arguments),
    /// Check the settings, store, key, clock, credentials and networks
    Doctor(doctor::Arguments),
    /// Copy the store to a folder, even while it is in use
    Backup(backup::Backup),
    /// Mark a store that was put back from a backup, and list what it will send
    Restored(backup::Restored),
    /// Move a stopped store to an empty database, such as from SQLite to PostgreSQL
    Move(move_store::Arguments),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}
