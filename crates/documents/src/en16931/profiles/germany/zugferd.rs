//! ZUGFeRD: a hybrid PDF that is mailed to a German business.

use kwit_core::{Channel, EmailAddress};

use super::{check_leitweg_id, rules, writing};
use crate::{
    en16931::{
        Profile,
        form::Schema,
        invoice::Invoice,
        rules::{Checks, Waivers, factur_x},
        terms::*,
        write::{BusinessProcess, Writer, WritingChoices},
    },
    model::JsonReport,
};

const PROFILE_RULE: &str = "zugferd-profile";
const ADDRESS_RULE: &str = "zugferd-buyer";
const CORE: &str = WritingChoices::PLAIN.specification_id;
const LEITWEG: &str = "0204";

pub(super) static PROFILE: Profile = Profile {
    cii_schema: Schema::D22B,
    waivers,
    rules: check,
    // A business needs no more than the standard, so what XRechnung adds to it is left out.
    writing: WritingChoices {
        specification_id: CORE,
        business_process: BusinessProcess::Omitted,
        advance_type_code: WritingChoices::PLAIN.advance_type_code,
        requires_payment_means: false,
        card_payment_code: WritingChoices::PLAIN.card_payment_code,
        missing_endpoint_advice: None,
        check_party: WritingChoices::PLAIN.check_party,
        check_invoice: check_buyer_in_json,
        ..writing::CHOICES
    },
    ..Profile::plain(Channel::DeXrechnung)
};

/// Which of ZUGFeRD's profiles an invoice declares.
enum Level {
    /// BASIC, EN 16931 or EXTENDED.
    Standard,
    Xrechnung,
    /// MINIMUM and BASIC WL, which are no invoices in German law, or another country's profile.
    Barred,
}

fn level(invoice: &Invoice<'_>) -> Level {
    let id = invoice.root.text(SPECIFICATION);
    let extends_core = ["#compliant#", "#conformant#"].iter().any(|how| {
        let name = id.strip_prefix(CORE).and_then(|rest| rest.strip_prefix(how)).unwrap_or_default();
        let level = name.strip_prefix("urn:factur-x.eu:1p0:").or(name.strip_prefix("urn:zugferd.de:2p0:"));
        matches!(level, Some("basic" | "extended"))
    });
    match id {
        _ if id == CORE || extends_core => Level::Standard,
        _ if id.contains("xrechnung") => Level::Xrechnung,
        _ => Level::Barred,
    }
}

fn waivers(invoice: &Invoice<'_>) -> Waivers {
    match level(invoice) {
        Level::Standard => factur_x::waivers_without_channel(invoice),
        Level::Xrechnung => rules::waivers(invoice),
        // What else such a profile lacks is beside the point.
        Level::Barred => Waivers::of_rules(|rule| rule != PROFILE_RULE),
    }
}

fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    match level(invoice) {
        Level::Standard => {}
        Level::Xrechnung => rules::check(invoice, checks),
        Level::Barred => {
            let expected = "the profile BASIC, EN 16931, EXTENDED or XRECHNUNG; in Germany, MINIMUM and \
                BASIC WL do not count as invoices";
            checks.expect(
                false,
                PROFILE_RULE,
                invoice.root.get(SPECIFICATION).unwrap_or(invoice.root),
                expected,
            );
        }
    }
    check_buyer(invoice, checks);
}

fn check_buyer(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let buyer = invoice.buyer;
    let reference = invoice.agreement.get(BUYER_REFERENCE).filter(|it| check_leitweg_id(it.value()).is_ok());
    if let Some(id) = buyer.in_scheme(ENDPOINT, LEITWEG).or(reference) {
        let message = "found a Leitweg-ID, but a public buyer takes no PDF; send it an XRechnung as XML";
        return checks.fail(ADDRESS_RULE, id, message);
    }
    match buyer.in_scheme(ENDPOINT, "EM").or_else(|| buyer.get(CONTACT)?.get(EMAIL)) {
        Some(address) => {
            let holds = address.value().parse::<EmailAddress>().is_ok();
            checks.expect(holds, ADDRESS_RULE, address, "one mail address to send the PDF to");
        }
        None => checks.fail(
            ADDRESS_RULE,
            buyer.0.unwrap_or(invoice.root),
            "a hybrid PDF goes by mail only, so the buyer needs an electronic address (BT-49) in scheme EM \
             or a contact's mail address (BT-58)",
        ),
    }
}

fn check_buyer_in_json(writer: &Writer<'_>, report: &mut JsonReport) {
    let [_, buyer] = writer.seller_and_buyer();
    let fault = match writer.endpoint(&buyer) {
        Some(endpoint) if endpoint.scheme == "EM" => return,
        Some(endpoint) if endpoint.scheme == LEITWEG => {
            "is a public buyer's, who takes no PDF; leave `format` out to send an XRechnung"
        }
        Some(_) => "is no mail address, but factur-x goes by mail only; give one, or leave `format` out",
        // An address without its scheme has been reported.
        None if buyer.endpoint.is_some() => return,
        None => return report.missing("/buyer/email", "factur-x goes to a German buyer by mail only"),
    };
    report.field_error(ADDRESS_RULE, "/buyer/endpoint", fault);
}
