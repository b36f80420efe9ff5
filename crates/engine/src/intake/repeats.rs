//! The same content handed in again. It is the same invoice, so only `issued_offline` can still change it.

use kwit_core::{CopyRecipient, Finding, InvoiceCopy, Replaced};
use kwit_documents::IntakeOptions;
use kwit_store::{Action, InvoiceRecord, Tx};

use super::{StoredJson, Taken};
use crate::{Engine, Result};

const OPTIONS_IGNORED: &str = "options-ignored";

impl Engine {
    /// The account must be locked.
    pub(super) fn repeat(
        &self,
        tx: &mut Tx<'_>,
        mut record: InvoiceRecord,
        options: &IntakeOptions,
    ) -> Result<Taken> {
        let mut refusal = None;
        if options.issued_offline == Some(true) {
            match self.issue_offline_in(tx, &mut record, Action::IssuedOffline.into()) {
                Err(error) if error.is_ours() => return Err(error),
                result => refusal = result.err().filter(|_| !record.lot.offline),
            }
        }
        let (warning, mut invoice) = (ignored(tx, &record, options)?, record.invoice);
        if let Some(mut warning) = warning {
            warning.message.extend(refusal.map(|refusal| format!(" {refusal}")));
            // It is about this request, so it is in the reply and is not stored.
            invoice.warnings.push(warning);
        }
        Ok(Taken { invoice, repeated: true })
    }
}

impl Taken {
    /// The warning that a repeat gets for the options that it could not change.
    pub fn ignored_options(&self) -> Option<&Finding> {
        self.invoice.warnings.last().filter(|warning| warning.rule == OPTIONS_IGNORED)
    }
}

/// The warning for a dry run, which changes nothing, where the real one may issue the invoice offline.
pub(super) fn foreseen(
    tx: &mut Tx<'_>,
    record: &InvoiceRecord,
    options: &IntakeOptions,
) -> Result<Option<Finding>> {
    ignored(
        tx,
        record,
        &IntakeOptions { issued_offline: options.issued_offline.filter(|it| !it), ..options.clone() },
    )
}

fn ignored(tx: &mut Tx<'_>, record: &InvoiceRecord, options: &IntakeOptions) -> Result<Option<Finding>> {
    let stored = &record.invoice;
    let needs_source = options.format.is_some() || options.copy_lang.is_some();
    let source = if needs_source { tx.json_source(record.key)? } else { None };
    // Neither option does anything to XML that is not mailed.
    let format = source.as_deref().map(StoredJson::format_in).transpose()?.map(Option::unwrap_or_default);
    let mut languages = Vec::from_iter(source.as_deref().map(StoredJson::language_in).transpose()?);
    languages.extend(stored.copies.iter().filter(|it| it.channel.is_none()).map(|it| it.lang));
    let replaces_other = |replaced| match replaced {
        Replaced::Invoice(id) => stored.technical_correction_of != Some(id),
        Replaced::File(hash) => stored.replaces_sha256 != Some(hash),
    };
    let is_to = |recipient: &CopyRecipient, copy: &InvoiceCopy| match recipient {
        CopyRecipient::Address(address) => copy.is_mailed_to(address),
        CopyRecipient::Buyer => copy.channel.is_none(),
    };
    let differences = [
        ("`mode`", options.mode.is_some_and(|it| it != stored.mode)),
        ("`issued_offline`", options.issued_offline.is_some_and(|it| it != stored.issued_offline)),
        ("`external_id`", options.external_id.is_some() && options.external_id != stored.external_id),
        ("`metadata`", options.metadata.as_ref().is_some_and(|it| *it != stored.metadata)),
        ("`format`", options.format.zip(format).is_some_and(|(asked, kept)| asked != kept)),
        (
            "`copy_lang`",
            options.copy_lang.is_some() && !languages.is_empty() && !languages.contains(&options.copy_lang),
        ),
        ("`technical_correction_of`", options.technical_correction_of.is_some_and(replaces_other)),
        (
            "`copy_to_email`",
            options
                .copy_to_email
                .as_ref()
                .is_some_and(|it| !stored.copies.iter().any(|copy| is_to(it, copy))),
        ),
        (
            "`copy_to_channel`",
            options
                .copy_to_channel
                .is_some_and(|it| !stored.copies.iter().any(|copy| copy.channel == Some(it))),
        ),
    ];
    let names: Vec<_> =
        differences.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name).collect();
    let message = format!(
        "This invoice was handed in before and keeps the options that it had then. Ignored: {}.",
        names.join(", ")
    );
    Ok((!names.is_empty()).then(|| Finding::warning(OPTIONS_IGNORED, message)))
}
