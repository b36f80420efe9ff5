//! Which of an invoice's doubts are let through.

use kwit_core::{Allow, Doubt, Finding};
use kwit_documents::IntakeOptions;

use super::{Format, owner::Owner};

/// Turns the doubts that the request or the client's settings allow into warnings.
pub(super) fn judge(
    findings: &mut Vec<Finding>,
    options: &IntakeOptions,
    format: Format,
    by_client: &[Doubt],
) {
    allowed(options, format, by_client).apply(findings);
    let mut asked = options.allow.iter().flat_map(Allow::rules);
    if let Some(rule) = asked.find(|rule| rule.to_ascii_lowercase().parse::<Doubt>().is_err()) {
        let doubts: Vec<_> = Doubt::ALL.iter().map(|doubt| doubt.as_str()).collect();
        let message = format!(
            "`allow` names `{:.60}`, which is no doubt and cannot be allowed; the doubts are: {}",
            rule.escape_debug().to_string(),
            doubts.join(", ")
        );
        findings.push(Finding::warning("intake-option", message).at("allow", None));
    }
}

fn allowed(options: &IntakeOptions, format: Format, by_client: &[Doubt]) -> Allow {
    // The buyer has these very bytes already, and the law wants them filed, right or wrong.
    let is_issued = options.issued_offline == Some(true) || options.technical_correction_of.is_some();
    let by_client = if is_issued && format == Format::Xml { Doubt::ALL } else { by_client };
    let asked = options.allow.iter().flat_map(Allow::rules);
    asked.chain(by_client.iter().map(|doubt| doubt.as_str())).collect()
}

/// The doubt that the operator is filing one client's invoice under another.
pub(super) fn about_owner(owner: &Owner, options: &IntakeOptions, format: Format) -> Option<Finding> {
    let (doubt, name, other) = (Doubt::SellerOfOtherClient, &owner.name, owner.likelier.first()?);
    // A warning stays on the invoice, where this client must not learn of another.
    let message = if allowed(options, format, &owner.allow).covers(doubt.as_str()) {
        format!("the seller {} is not listed under client `{}`", name.seller, name.client)
    } else {
        format!(
            "the seller {} is listed under client `{other}`, but the invoice would belong to `{}`; name the \
             client, or route by the seller",
            name.seller, name.client
        )
    };
    Some(Finding::doubt(doubt, message))
}
