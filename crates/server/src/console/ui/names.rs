//! Names for the codes that the networks and the API use. A code with no name is shown as it is.

use kwit_core::{Channel, Doubt, VatCategory};
use kwit_engine::Scope;

/// What the console has in place of a command, a setting or a group of calls that a message quotes.
pub(super) fn of_quoted(quoted: &str) -> Option<&'static str> {
    let Some(command) = quoted.strip_prefix("kwit ") else {
        return match quoted {
            "other_software" => Some(t!("It also issues invoices with other software")),
            "alert_emails" => Some(t!("Who is mailed its alerts")),
            "allow" => Some(t!("Doubts to allow")),
            "sync" => Some(t!("Fetch invoices")),
            "taxpayer" => Some(t!("Only this tax id")),
            "sells" => Some(t!("What the client sells")),
            // The other groups have names that a message may quote in another sense.
            group if group.contains(char::is_uppercase) || group == "anonymous" => calls(group),
            _ => None,
        };
    };
    let mut words = command.split(' ');
    Some(match (words.next()?, words.next().unwrap_or_default()) {
        ("care", _) => t!("Care list"),
        ("cancel" | "resolve", _) => t!("Your decision"),
        ("clients", "disable") => t!("Disabled"),
        ("credentials", "enroll") => t!("Obtain certificates"),
        ("credentials", "login") => t!("A new login at ANAF"),
        ("credentials", "login-request") => t!("Obtain them with a signature"),
        ("folders", "files") => t!("Folders"),
        ("folders", "forget") => t!("Forget this folder"),
        ("inbox", "add") => t!("Add invoices"),
        ("stripe", "retry") => t!("Run again"),
        _ => return None,
    })
}

/// What a group of calls to a network is for.
pub(in crate::console) fn calls(group: &str) -> Option<&'static str> {
    Some(match group {
        "invoiceSend" => t!("Single invoices"),
        "batchSession" => t!("Batches"),
        "batchSessionClose" => t!("Closing batches"),
        "onlineSession" => t!("Sessions"),
        "onlineSessionClose" => t!("Closing sessions"),
        "invoiceStatus" | "status" => t!("Invoice checks"),
        "sessionInvoiceList" => t!("Verdict lists"),
        "sessionMisc" => t!("Checks and receipts"),
        "invoiceDownload" | "download" | "downloadLinks" => t!("Fetching invoices"),
        "invoiceMetadata" | "list" | "paged-list" => t!("Lists of invoices"),
        "invoiceExport" => t!("Packages of received invoices"),
        "invoiceExportStatus" => t!("Checks of those packages"),
        "collectiveIdentifier" => t!("Collective identifiers"),
        "anonymous" | "login" | "token" => t!("Logins"),
        "other" => t!("Other calls"),
        _ => return None,
    })
}

/// FA(3) has words for the types, and EN 16931 has numbers.
pub(in crate::console) fn invoice_type(code: &str) -> &str {
    match code {
        "VAT" | "380" => t!("Invoice"),
        "KOR" | "384" => t!("Correction"),
        "ZAL" | "386" => t!("Advance invoice"),
        "ROZ" => t!("Settlement invoice"),
        "UPR" => t!("Simplified invoice"),
        "KOR_ZAL" | "503" => t!("Correction of an advance invoice"),
        "KOR_ROZ" => t!("Correction of a settlement invoice"),
        "381" | "396" => t!("Credit note"),
        "383" => t!("Debit note"),
        "389" => t!("Self-billed invoice"),
        "261" => t!("Self-billed credit note"),
        "326" | "875" | "876" => t!("Partial invoice"),
        "877" => t!("Final invoice for construction work"),
        "393" => t!("Factored invoice"),
        "751" => t!("Invoice for bookkeeping only"),
        code => code,
    }
}

/// A status that a network reports after its verdict.
pub(in crate::console) fn status(channel: Channel, code: &str) -> Option<&'static str> {
    Some(match (channel, code) {
        (Channel::FrPa, "200") => t!("Deposited at the platform"),
        (Channel::FrPa, "201") => t!("Sent on by the platform"),
        (Channel::FrPa, "202") => t!("Received by the buyer's platform"),
        (Channel::FrPa, "203") => t!("Made available to the buyer"),
        (_, "AB") => t!("Received by the buyer"),
        (Channel::FrPa, "204") | (_, "IP") => t!("Being processed by the buyer"),
        (Channel::FrPa, "205") | (_, "AP") => t!("Approved by the buyer"),
        (Channel::FrPa, "206") | (_, "CA") => t!("Approved by the buyer only in part"),
        (Channel::FrPa, "207") | (_, "UQ") => t!("Disputed by the buyer"),
        (Channel::FrPa, "208") => t!("Put on hold by the buyer"),
        (Channel::FrPa, "209") => t!("Completed by the seller"),
        (Channel::FrPa, "210") | (_, "RE") => t!("Refused by the buyer"),
        (Channel::FrPa, "211") | (_, "PD") => t!("Payment sent by the buyer"),
        (Channel::FrPa, "212") => t!("Payment received"),
        (Channel::FrPa, "213") => t!("Rejected by a platform"),
        _ => return None,
    })
}

/// How a credential logs in. One may have two ways, as in `as4+mail`.
pub(in crate::console) fn login(kind: &str) -> String {
    let name = |way| match way {
        "token" => t!("token"),
        "certificate" => t!("certificate"),
        "oauth" => t!("login at ANAF"),
        "client_credentials" => t!("OAuth client"),
        "as4" => t!("own access point"),
        "phoss" => t!("phoss AP"),
        "peppyrus" => t!("Peppyrus"),
        "mail" => t!("e-mail"),
        "mailbox" => t!("mailbox"),
        way => way,
    };
    Vec::from_iter(kind.split('+').map(name)).join(" + ")
}

pub(in crate::console) fn vat_category(category: Option<VatCategory>) -> &'static str {
    match category {
        Some(VatCategory::Standard) => t!("Taxed"),
        Some(VatCategory::Zero) => t!("Zero rate"),
        Some(VatCategory::Exempt) => t!("Exempt"),
        Some(VatCategory::IntraEuSupply) => t!("Intra-EU supply"),
        Some(VatCategory::Export) => t!("vat::Export"),
        Some(VatCategory::ReverseCharge) => t!("Reverse charge"),
        Some(VatCategory::DomesticReverseCharge) => t!("Domestic reverse charge"),
        Some(VatCategory::EuServices) => t!("Services to EU businesses"),
        Some(VatCategory::OutOfScope) => t!("Outside the scope of VAT"),
        Some(VatCategory::Margin) => t!("Margin scheme"),
        Some(VatCategory::OneStopShop) => t!("One-stop shop"),
        None => t!("Other"),
    }
}

pub(in crate::console) fn doubt(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::TotalGross => t!("The total is not the sum of net and VAT"),
        Doubt::TotalVat => t!("The VAT does not match the net sum at its rate"),
        Doubt::TotalLines => t!("A net sum is not the sum of its lines"),
        Doubt::TotalSettlement => t!("The amount due does not add up"),
        Doubt::BuyerUnreachable => t!("KSeF will not show it to the buyer"),
        Doubt::UnitUnreachable => t!("KSeF will not show it to the third party"),
        Doubt::VatInPln => t!("The VAT is not given in PLN"),
        Doubt::ExchangeRate => t!("The exchange rate looks wrong"),
        Doubt::VatRateExpired => t!("The VAT rate was no longer in force"),
        Doubt::OssForBusiness => t!("One-stop-shop VAT is charged to a business"),
        Doubt::SplitPayment => t!("The notice of split payment is missing"),
        Doubt::AccountCheckDigits => t!("A bank account number is mistyped"),
        Doubt::KsefNumberChecksum => t!("A KSeF number is mistyped"),
        Doubt::SellerOfOtherClient => t!("The seller belongs to another client"),
        Doubt::CorrectionBuyer => t!("A correction names another buyer"),
        Doubt::CorrectionCurrency => t!("A correction is in another currency"),
        Doubt::CorrectionExchangeRate => t!("A correction has another exchange rate"),
        Doubt::CorrectionStale => t!("A correction starts from outdated amounts"),
        Doubt::CorrectionBelowZero => t!("A correction credits more than is left"),
        Doubt::CorrectionEmpty => t!("A correction changes nothing"),
        Doubt::CorrectionDate => t!("A correction is dated before its original"),
        Doubt::OriginalRefused => t!("The original was refused in the same upload"),
        Doubt::AdvanceMismatch => t!("A settlement does not match its advance"),
        Doubt::CancelIncomplete => t!("It is not certain what a correction to zero must reverse"),
        Doubt::CopyLeftOut => t!("The buyer's copy on a second channel is left out"),
    }
}

/// A scope's name, and what it allows.
pub(in crate::console) fn scope(scope: Scope) -> (&'static str, &'static str) {
    match scope {
        Scope::Read => (t!("Read"), t!("See invoices, download and export them")),
        Scope::Submit => (t!("Submit"), t!("Hand in invoices, and cancel those that have not left")),
        Scope::Admin => {
            (t!("Admin"), t!("Retry and resolve invoices; manage credentials, keys and webhooks"))
        }
    }
}
