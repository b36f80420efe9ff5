//! Which operation a request asks for, and which limit group pays for it.

use serde::{Deserialize, Serialize};

use super::Group;
use super::handler::Handler;
use super::refusal::HandlerResult;
use super::{
    attachments, auth, batch, certificates, collective, export, ksef_tokens, latarnia, online, permissions,
    query, rate_limits, session_limits, status, upo,
};
use crate::Network;
use crate::simulator::OwnRoute;
use crate::wire::Incoming;

impl Network {
    pub const KSEF: Self = Self("ksef");
}

/// The routes of KSeF, its file storage and its outage feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KsefRoute {
    PublicKeys,
    Challenge,
    TokenLogin,
    XadesLogin,
    LoginStatus,
    Redeem,
    Refresh,
    Logout,
    OpenOnline,
    SendInvoice,
    CloseOnline,
    OpenBatch,
    UploadPart,
    CloseBatch,
    Sessions,
    SessionStatus,
    SessionInvoices,
    FailedInvoices,
    InvoiceStatus,
    InvoiceUpo,
    InvoiceUpoByNumber,
    SessionUpo,
    /// The signed link to an invoice's or a session's UPO.
    UpoLink,
    DownloadInvoice,
    QueryMetadata,
    StartExport,
    ExportStatus,
    /// The signed link to a part of an export's package.
    ExportPart,
    MakeIdentifier,
    QueryIdentifiers,
    IdentifierInvoices,
    IdentifiersOfInvoice,
    RateLimits,
    ContextLimits,
    AttachmentStatus,
    OwnPermissions,
    Tokens,
    /// API 2.10's list of tokens, which has their dates.
    TokensRev2,
    CertificateLimits,
    EnrollmentData,
    Enroll,
    EnrollmentStatus,
    RetrieveCertificates,
    QueryCertificates,
    RevokeCertificate,
    SetRateLimits,
    ResetRateLimits,
    ProductionRateLimits,
    SetContextLimits,
    ResetContextLimits,
    GrantAttachments,
    RevokeAttachments,
    LatarniaStatus,
    LatarniaMessages,
}

impl OwnRoute for KsefRoute {
    const NETWORKS: &[Network] = &[Network::KSEF];

    fn is_write(self) -> bool {
        matches!(
            self,
            Self::OpenOnline
                | Self::SendInvoice
                | Self::CloseOnline
                | Self::OpenBatch
                | Self::UploadPart
                | Self::CloseBatch
                | Self::MakeIdentifier
        )
    }

    fn is_outage_feed(self) -> bool {
        matches!(self, Self::LatarniaStatus | Self::LatarniaMessages)
    }
}

/// What a request resolves to.
pub(super) struct Target<'a> {
    pub route: KsefRoute,
    pub group: Option<Group>,
    /// The variable segments of the path; empty where it has fewer.
    pub ids: [&'a str; 2],
    pub operation: fn(&mut Handler) -> HandlerResult,
}

pub(super) fn resolve(request: &Incoming) -> Option<Target<'_>> {
    use {Group as G, KsefRoute as R};
    let segments: Vec<&str> = request.path.split('/').skip(1).collect();
    let method = request.method.as_str();
    let unlimited = |route, ids, operation| Some(Target { route, group: None, ids, operation });
    let limited = |route, group, ids, operation| Some(Target { route, group: Some(group), ids, operation });
    let none = ["", ""];
    let path = match (method, segments.as_slice()) {
        (_, ["v2", path @ ..]) => path,
        ("PUT", &["storage", "parts", session, part]) => {
            return unlimited(R::UploadPart, [session, part], batch::upload);
        }
        ("GET", &["storage", "upo", reference]) => {
            return unlimited(R::UpoLink, [reference, ""], upo::by_link);
        }
        ("GET", &["storage", "exports", export, part]) => {
            return unlimited(R::ExportPart, [export, part], export::part);
        }
        ("GET", ["latarnia", "status"]) => return unlimited(R::LatarniaStatus, none, latarnia::status),
        ("GET", ["latarnia", "messages"]) => return unlimited(R::LatarniaMessages, none, latarnia::messages),
        _ => return None,
    };
    match (method, path) {
        ("GET", ["security", "public-key-certificates"]) => {
            limited(R::PublicKeys, G::Anonymous, none, auth::public_keys)
        }
        ("POST", ["auth", "challenge"]) => limited(R::Challenge, G::Anonymous, none, auth::challenge),
        ("POST", ["auth", "ksef-token"]) => limited(R::TokenLogin, G::Anonymous, none, auth::by_token),
        ("POST", ["auth", "xades-signature"]) => {
            limited(R::XadesLogin, G::Anonymous, none, auth::by_signature)
        }
        ("POST", ["auth", "token", "redeem"]) => limited(R::Redeem, G::Anonymous, none, auth::redeem),
        ("POST", ["auth", "token", "refresh"]) => limited(R::Refresh, G::Anonymous, none, auth::refresh),
        ("DELETE", ["auth", "sessions", "current"]) => limited(R::Logout, G::Other, none, auth::logout),
        ("GET", &["auth", login]) if login != "sessions" => {
            limited(R::LoginStatus, G::Anonymous, [login, ""], auth::status)
        }

        ("POST", ["sessions", "online"]) => limited(R::OpenOnline, G::OnlineSession, none, online::open),
        ("POST", &["sessions", "online", session, "invoices"]) => {
            limited(R::SendInvoice, G::InvoiceSend, [session, ""], online::send)
        }
        ("POST", &["sessions", "online", session, "close"]) => {
            limited(R::CloseOnline, G::OnlineSessionClose, [session, ""], online::close)
        }
        ("POST", ["sessions", "batch"]) => limited(R::OpenBatch, G::BatchSession, none, batch::open),
        ("POST", &["sessions", "batch", session, "close"]) => {
            limited(R::CloseBatch, G::BatchSessionClose, [session, ""], batch::close)
        }

        ("GET", ["sessions"]) => limited(R::Sessions, G::SessionList, none, status::sessions),
        ("GET", &["sessions", session]) => {
            limited(R::SessionStatus, G::SessionMisc, [session, ""], status::session)
        }
        ("GET", &["sessions", session, "invoices"]) => {
            limited(R::SessionInvoices, G::SessionInvoiceList, [session, ""], status::invoices)
        }
        ("GET", &["sessions", session, "invoices", "failed"]) => {
            limited(R::FailedInvoices, G::SessionInvoiceList, [session, ""], status::invoices)
        }
        ("GET", &["sessions", session, "invoices", invoice]) => {
            limited(R::InvoiceStatus, G::InvoiceStatus, [session, invoice], status::invoice)
        }
        ("GET", &["sessions", session, "invoices", invoice, "upo"]) => {
            limited(R::InvoiceUpo, G::SessionMisc, [session, invoice], upo::of_invoice)
        }
        ("GET", &["sessions", session, "invoices", "ksef", number, "upo"]) => {
            limited(R::InvoiceUpoByNumber, G::SessionMisc, [session, number], upo::of_invoice)
        }
        ("GET", &["sessions", session, "upo", page]) => {
            limited(R::SessionUpo, G::SessionMisc, [session, page], upo::of_session)
        }

        ("GET", &["invoices", "ksef", number]) => {
            limited(R::DownloadInvoice, G::InvoiceDownload, ["", number], query::download)
        }
        ("POST", ["invoices", "query", "metadata"]) => {
            limited(R::QueryMetadata, G::InvoiceMetadata, none, query::metadata)
        }
        ("POST", ["invoices", "exports"]) => limited(R::StartExport, G::InvoiceExport, none, export::start),
        ("GET", &["invoices", "exports", export]) => {
            limited(R::ExportStatus, G::InvoiceExportStatus, [export, ""], export::status)
        }

        ("POST", ["collective-identifiers"]) => {
            limited(R::MakeIdentifier, G::CollectiveIdentifier, none, collective::make)
        }
        ("POST", ["collective-identifiers", "query"]) => {
            limited(R::QueryIdentifiers, G::CollectiveIdentifier, none, collective::query)
        }
        ("POST", ["collective-identifiers", "invoices"]) => {
            limited(R::IdentifierInvoices, G::CollectiveIdentifier, none, collective::invoices)
        }
        ("GET", &["collective-identifiers", "ksef", number]) => {
            limited(R::IdentifiersOfInvoice, G::CollectiveIdentifier, ["", number], collective::of_invoice)
        }

        ("POST", ["permissions", "query", "personal", "grants"]) => {
            limited(R::OwnPermissions, G::Other, none, permissions::own)
        }
        ("GET", ["tokens"]) => limited(R::Tokens, G::Other, none, ksef_tokens::list),
        ("GET", ["tokens", "rev2"]) => limited(R::TokensRev2, G::Other, none, ksef_tokens::list),
        ("GET", ["certificates", "limits"]) => {
            limited(R::CertificateLimits, G::Other, none, certificates::limits)
        }
        ("GET", ["certificates", "enrollments", "data"]) => {
            limited(R::EnrollmentData, G::Other, none, certificates::data)
        }
        ("POST", ["certificates", "enrollments"]) => limited(R::Enroll, G::Other, none, certificates::enroll),
        ("GET", &["certificates", "enrollments", request]) => {
            limited(R::EnrollmentStatus, G::Other, [request, ""], certificates::status)
        }
        ("POST", ["certificates", "retrieve"]) => {
            limited(R::RetrieveCertificates, G::Other, none, certificates::retrieve)
        }
        ("POST", ["certificates", "query"]) => {
            limited(R::QueryCertificates, G::Other, none, certificates::query)
        }
        ("POST", &["certificates", serial, "revoke"]) => {
            limited(R::RevokeCertificate, G::Other, [serial, ""], certificates::revoke)
        }

        ("GET", ["rate-limits"]) => limited(R::RateLimits, G::Other, none, rate_limits::rates),
        ("GET", ["limits", "context"]) => limited(R::ContextLimits, G::Other, none, session_limits::show),
        ("GET", ["permissions", "attachments", "status"]) => {
            limited(R::AttachmentStatus, G::Other, none, attachments::status)
        }
        ("POST", ["testdata", "rate-limits"]) => {
            limited(R::SetRateLimits, G::Other, none, rate_limits::set_rates)
        }
        ("DELETE", ["testdata", "rate-limits"]) => {
            limited(R::ResetRateLimits, G::Other, none, rate_limits::reset_rates)
        }
        ("POST", ["testdata", "rate-limits", "production"]) => {
            limited(R::ProductionRateLimits, G::Other, none, rate_limits::reset_rates)
        }
        ("POST", ["testdata", "limits", "context", "session"]) => {
            limited(R::SetContextLimits, G::Other, none, session_limits::set)
        }
        ("DELETE", ["testdata", "limits", "context", "session"]) => {
            limited(R::ResetContextLimits, G::Other, none, session_limits::reset)
        }
        ("POST", ["testdata", "attachment"]) => {
            limited(R::GrantAttachments, G::Anonymous, none, attachments::grant)
        }
        ("POST", ["testdata", "attachment", "revoke"]) => {
            limited(R::RevokeAttachments, G::Anonymous, none, attachments::revoke)
        }
        _ => None,
    }
}
