//! The calls that Kwit makes, and the quota that each is charged to.

use http::{Method, StatusCode};
use kwit_core::{
    TaxId,
    breaker::Access::{self, Dispatch, Read, Write},
    connector::Meter,
    quota::Window,
};

/// A quota group with its published limits.
pub struct Group {
    pub name: &'static str,
    published: &'static [Window],
}

macro_rules! group {
    ($name:literal, $second:literal, $minute:literal, $hour:literal) => {
        Group {
            name: $name,
            published: &[Window::per_second($second), Window::per_minute($minute), Window::per_hour($hour)],
        }
    };
}

/// Counted by address, across taxpayers.
pub const ANONYMOUS: Group = Group { name: "anonymous", published: &[Window::per_second(60)] };
const ONLINE_SESSION: Group = group!("onlineSession", 10, 30, 120);
const ONLINE_SESSION_CLOSE: Group = group!("onlineSessionClose", 20, 60, 240);
const INVOICE_SEND: Group = group!("invoiceSend", 10, 30, 180);
const BATCH_SESSION: Group = group!("batchSession", 10, 20, 60);
const BATCH_SESSION_CLOSE: Group = group!("batchSessionClose", 20, 40, 120);
const STATUS_OF_INVOICE: Group = group!("invoiceStatus", 30, 120, 1200);
const SESSION_INVOICE_LIST: Group = group!("sessionInvoiceList", 10, 20, 200);
const SESSION_MISC: Group = group!("sessionMisc", 10, 120, 1200);
const INVOICE_METADATA: Group = group!("invoiceMetadata", 8, 16, 20);
const INVOICE_EXPORT: Group = group!("invoiceExport", 8, 16, 20);
const INVOICE_EXPORT_STATUS: Group = group!("invoiceExportStatus", 10, 60, 600);
const INVOICE_DOWNLOAD: Group = group!("invoiceDownload", 8, 16, 64);
const COLLECTIVE_IDENTIFIER: Group = group!("collectiveIdentifier", 20, 120, 240);
/// KSeF publishes no limit for signed links. The groups are Kwit's own, and only hold a pause.
const UPLOAD_LINKS: Group = Group { name: "uploadLinks", published: &[] };
const DOWNLOAD_LINKS: Group = Group { name: "downloadLinks", published: &[] };
const OTHER: Group = group!("other", 10, 30, 120);

pub struct Route {
    /// For logs, which must not show the path.
    pub name: &'static str,
    pub method: Method,
    pub success: StatusCode,
    group: Group,
    access: Option<Access>,
}

impl Route {
    const fn get(name: &'static str, group: Group, access: Option<Access>) -> Self {
        Self { name, method: Method::GET, success: StatusCode::OK, group, access }
    }

    const fn post(name: &'static str, success: StatusCode, group: Group, access: Access) -> Self {
        Self { name, method: Method::POST, success, group, access: Some(access) }
    }

    /// A `POST` that files nothing, and that no breaker hears of.
    const fn ask(name: &'static str, success: StatusCode, group: Group) -> Self {
        Self { name, method: Method::POST, success, group, access: None }
    }

    pub fn meter(&self, context: &TaxId) -> Meter {
        let context = if self.group.name == ANONYMOUS.name { "" } else { context.as_str() };
        Meter {
            published: self.group.published,
            access: self.access,
            // A login begins with its challenge.
            skips_line: self.name != CHALLENGE.name,
            ..Meter::new(context, self.group.name)
        }
    }
}

/// Outside the breaker: a person who asks gets a fresh answer, and cannot hold up sending.
pub fn probe() -> Meter {
    Meter { published: ANONYMOUS.published, ..Meter::new("", ANONYMOUS.name) }
}

pub static PUBLIC_KEYS: Route = Route::get("public-keys", ANONYMOUS, Some(Read));
pub static CHALLENGE: Route = Route::post("challenge", StatusCode::OK, ANONYMOUS, Write);
pub static TOKEN_LOGIN: Route = Route::post("token-login", StatusCode::ACCEPTED, ANONYMOUS, Write);
pub static XADES_LOGIN: Route = Route::post("xades-login", StatusCode::ACCEPTED, ANONYMOUS, Write);
pub static LOGIN_STATUS: Route = Route::get("login-status", ANONYMOUS, Some(Read));
pub static REDEEM: Route = Route::post("redeem", StatusCode::OK, ANONYMOUS, Write);
pub static REFRESH: Route = Route::post("refresh", StatusCode::OK, ANONYMOUS, Write);

pub static RATE_LIMITS: Route = Route::get("rate-limits", OTHER, None);
pub static CONTEXT_LIMITS: Route = Route::get("context-limits", OTHER, None);

pub static OPEN_ONLINE: Route = Route::post("open-online", StatusCode::CREATED, ONLINE_SESSION, Write);
pub static SEND: Route = Route::post("send", StatusCode::ACCEPTED, INVOICE_SEND, Dispatch);
pub static CLOSE_ONLINE: Route =
    Route::post("close-online", StatusCode::NO_CONTENT, ONLINE_SESSION_CLOSE, Write);
pub static OPEN_BATCH: Route = Route::post("open-batch", StatusCode::CREATED, BATCH_SESSION, Write);
pub static CLOSE_BATCH: Route =
    Route::post("close-batch", StatusCode::NO_CONTENT, BATCH_SESSION_CLOSE, Dispatch);

pub static UPLOAD_LINK: Route = Route {
    name: "upload",
    method: Method::PUT,
    success: StatusCode::CREATED,
    group: UPLOAD_LINKS,
    access: None,
};

pub static INVOICE_STATUS: Route = Route::get("invoice-status", STATUS_OF_INVOICE, Some(Read));
pub static SESSION_STATUS: Route = Route::get("session-status", SESSION_MISC, Some(Read));
pub static SESSION_INVOICES: Route = Route::get("session-invoices", SESSION_INVOICE_LIST, Some(Read));
// Receipts can be had in two ways, and can wait, so their faults must not hold up verdicts.
pub static SESSION_UPO: Route = Route::get("session-upo", SESSION_MISC, None);
pub static INVOICE_UPO: Route = Route::get("invoice-upo", SESSION_MISC, None);
pub static UPO_LINK: Route = Route::get("upo-link", DOWNLOAD_LINKS, None);
pub static DOWNLOAD: Route = Route::get("download", INVOICE_DOWNLOAD, Some(Read));

// Nor must the inbox's faults hold up sending.
pub static METADATA: Route = Route::ask("metadata", StatusCode::OK, INVOICE_METADATA);
pub static EXPORT: Route = Route::ask("export", StatusCode::CREATED, INVOICE_EXPORT);
pub static EXPORT_STATUS: Route = Route::get("export-status", INVOICE_EXPORT_STATUS, None);
pub static EXPORT_PART: Route = Route::get("export-part", DOWNLOAD_LINKS, None);
pub static INBOX_DOWNLOAD: Route = Route::get("inbox-download", INVOICE_DOWNLOAD, None);

// Nor those of asking about a login, or for a certificate.
pub static OWN_RIGHTS: Route = Route::ask("own-rights", StatusCode::OK, OTHER);
pub static TOKENS: Route = Route::get("tokens", OTHER, None);
pub static CERTIFICATE_LIMITS: Route = Route::get("certificate-limits", OTHER, None);
pub static ENROLLMENT_DATA: Route = Route::get("enrollment-data", OTHER, None);
pub static ENROLL: Route = Route::ask("enroll", StatusCode::ACCEPTED, OTHER);
pub static ENROLLMENT_STATUS: Route = Route::get("enrollment-status", OTHER, None);
pub static FIND_CERTIFICATES: Route = Route::ask("find-certificates", StatusCode::OK, OTHER);
pub static RETRIEVE_CERTIFICATE: Route = Route::ask("retrieve-certificate", StatusCode::OK, OTHER);

// Nor those of paying purchases.
pub static MAKE_IDENTIFIER: Route = Route::ask("make-identifier", StatusCode::CREATED, COLLECTIVE_IDENTIFIER);
pub static IDENTIFIERS_OF_INVOICE: Route = Route::get("identifiers-of-invoice", COLLECTIVE_IDENTIFIER, None);
pub static IDENTIFIER_INVOICES: Route =
    Route::ask("identifier-invoices", StatusCode::OK, COLLECTIVE_IDENTIFIER);
