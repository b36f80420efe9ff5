//! The caller's own reference and labels, and their limits.

use kwit_core::{Allow, Finding};
use kwit_documents::IntakeOptions;

const MAX_EXTERNAL_ID: usize = 255;
const MAX_LABELS: usize = 50;
const MAX_LABEL_NAME: usize = 64;
const MAX_LABEL_VALUE: usize = 500;

/// `outer`, with what it leaves out taken from `inner`.
pub(super) fn merge(outer: IntakeOptions, inner: &IntakeOptions) -> IntakeOptions {
    let inner = inner.clone();
    IntakeOptions {
        client: outer.client.or(inner.client),
        channel: outer.channel.or(inner.channel),
        mode: outer.mode.or(inner.mode),
        issued_offline: outer.issued_offline.or(inner.issued_offline),
        route: outer.route.or(inner.route),
        external_id: outer.external_id.or(inner.external_id),
        metadata: [inner.metadata, outer.metadata].into_iter().flatten().reduce(|mut all, mut more| {
            all.append(&mut more);
            all
        }),
        technical_correction_of: outer.technical_correction_of.or(inner.technical_correction_of),
        allow: Some([&outer.allow, &inner.allow].into_iter().flatten().flat_map(Allow::rules).collect()),
        format: outer.format.or(inner.format),
        copy_to_email: outer.copy_to_email.or(inner.copy_to_email),
        copy_to_channel: outer.copy_to_channel.or(inner.copy_to_channel),
        copy_lang: outer.copy_lang.or(inner.copy_lang),
    }
}

/// What does not apply to an invoice that comes as XML or PDF, which Kwit never rewrites.
pub(super) fn check_for_xml(options: &IntakeOptions) -> Vec<Finding> {
    let format = options.format.map(|_| {
        Finding::warning("intake-option", "`format` is for JSON invoices. This one is sent as it is.")
            .at("format", None)
    });
    let copy = options.copy_to_channel.map(|_| {
        let message = "`copy_to_channel` needs a JSON invoice, since Kwit converts no XML. Hand it in as JSON, or hand \
                       in a second file for that channel.";
        Finding::error("intake-option", message).at("copy_to_channel", None)
    });
    format.into_iter().chain(copy).collect()
}

/// A file's name as an `external_id`. Nobody chose it for that, so it is trimmed, not refused.
pub(super) fn from_file_name(name: &str) -> String {
    name.chars().filter(|c| !c.is_control()).take(MAX_EXTERNAL_ID).collect()
}

/// What is wrong with the labels, whatever the invoice.
pub fn check(options: &IntakeOptions) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut limit = |path: &str, what: &str, text: &str, most: usize| {
        if text.chars().count() > most || text.contains(char::is_control) {
            let message = format!("{what} may have at most {most} characters, and no control characters.");
            findings.push(Finding::error("intake-option", message).at(path, None));
        }
    };
    limit(
        "external_id",
        "`external_id`",
        options.external_id.as_deref().unwrap_or_default(),
        MAX_EXTERNAL_ID,
    );
    for (name, value) in options.metadata.iter().flatten().take(MAX_LABELS) {
        limit("metadata", "A name in `metadata`", name, MAX_LABEL_NAME);
        limit("metadata", "A value in `metadata`", value, MAX_LABEL_VALUE);
    }
    if options.metadata.as_ref().is_some_and(|labels| labels.len() > MAX_LABELS) {
        let message = format!("`metadata` may have at most {MAX_LABELS} entries.");
        findings.push(Finding::error("intake-option", message).at("metadata", None));
    }
    findings
}
