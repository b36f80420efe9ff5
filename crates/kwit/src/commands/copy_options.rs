//! The flags, shared by `send` and `validate`, that say how an invoice reaches its buyer.

use clap::Args;
use kwit_core::{Channel, CopyRecipient, Language};
use kwit_engine::{IntakeOptions, OutputFormat};

#[derive(Args)]
pub struct CopyOptions {
    /// What a JSON invoice is written as, on any channel but KSeF: ubl, cii or factur-x [default: ubl]
    #[arg(long)]
    format: Option<OutputFormat>,
    /// Mail a copy once the invoice is accepted: an address, or `buyer` for the one on each invoice
    #[arg(long, value_name = "ADDRESS")]
    copy_to_email: Option<CopyRecipient>,
    /// Once KSeF has accepted a JSON invoice, deliver it on this channel too
    #[arg(long, value_name = "CHANNEL")]
    copy_to_channel: Option<Channel>,
    /// The language of the copy or the Factur-X PDF: pl, en, de, fr or ro [default: the buyer's]
    #[arg(long, value_name = "LANG")]
    copy_lang: Option<Language>,
}

impl CopyOptions {
    /// With every other option left out.
    pub fn intake_options(&self) -> IntakeOptions {
        IntakeOptions {
            format: self.format,
            copy_to_email: self.copy_to_email.clone(),
            copy_to_channel: self.copy_to_channel,
            copy_lang: self.copy_lang,
            ..IntakeOptions::default()
        }
    }
}
