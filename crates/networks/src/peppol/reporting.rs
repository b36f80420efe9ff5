//! What a provider must count of each message that it sends, for Peppol's two monthly reports.

use kwit_documents::{Routing, routing};

use super::{
    addressed::{document_type, process},
    carrier::{Session, Via},
    lookup::{AS4_PROFILE, DOCUMENT_SCHEME, PROCESS_SCHEME},
    route::participant,
};

/// One message that Kwit sent as an access point.
pub struct ReportingItem {
    pub message_id: String,
    pub transport_protocol: &'static str,
    /// Each with its scheme.
    pub document_type: (&'static str, String),
    pub process: (&'static str, String),
    /// Of the end user who sent it.
    pub country: String,
    /// The same for all that one end user sends, so that end users can be counted.
    pub end_user: String,
}

impl ReportingItem {
    /// The id of an attempt's message, if it went by direct AS4. What is handed to another access point
    /// is that one's to report.
    pub fn message_id(session: &str) -> Option<&str> {
        Session::read(session).filter(|it| it.via == Via::As4).map(|it| it.id)
    }

    /// `None` if the document cannot be read.
    pub fn new(message_id: &str, document: &[u8]) -> Option<Self> {
        let routing: Routing = routing(document).ok()?;
        let sender = routing.sender();
        let legal_id = || sender.legal_id.as_ref().map(|id| id.value.clone());
        let address =
            || sender.endpoint.as_ref().map(|it| participant(it).unwrap_or_else(|| it.value.clone()));
        Some(Self {
            message_id: message_id.to_owned(),
            transport_protocol: AS4_PROFILE,
            document_type: (DOCUMENT_SCHEME, document_type(&routing)),
            process: (PROCESS_SCHEME, process(&routing)),
            country: sender.country.clone().unwrap_or_default(),
            end_user: sender
                .vat_id
                .clone()
                .or_else(legal_id)
                .or_else(address)?
                .to_uppercase()
                .replace([' ', '.'], ""),
        })
    }
}
