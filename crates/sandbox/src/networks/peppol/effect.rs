use serde::{Deserialize, Serialize};

use crate::simulator::OwnEffect;

/// The effects that only Peppol has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum PeppolEffect {
    // In the DNS.
    /// NXDOMAIN.
    NotRegistered,
    /// SERVFAIL.
    DnsFailure,
    /// The record names this SMP.
    SmpAt { url: String },

    // At the SMP.
    /// A 404 for the document type.
    TypeNotSupported,
    /// A signed redirect, to the same address.
    SmpRedirect,
    /// The answer is changed after it was signed.
    SmpTampered,
    /// It is signed with an access point's certificate.
    SmpUntrusted,
    /// It is a good answer about somebody else.
    SmpOtherParticipant,
    /// The endpoint is past its `ServiceExpirationDate`.
    EndpointExpired,
    /// The endpoint's certificate is out of date.
    CertificateExpired,
    /// The endpoint is at this address, and has this certificate (Base64) if one is given.
    AccessPointAt { url: String, certificate: Option<String> },

    // In the CAs' revocation lists.
    /// The access point's certificate is revoked.
    CertificateRevoked,
    /// The SMP's is.
    SmpRevoked,
    /// A list is past its `nextUpdate`.
    ListStale,
    /// A list is the other CA's.
    ListForged,

    // At the access point.
    /// The message is refused with this `EBMS:` code, and not delivered.
    Error {
        code: u16,
        #[serde(default)]
        detail: String,
        /// The HTTP status; 200 by default.
        status: Option<u16>,
    },
    /// A repeated message gets error 4001 instead of a receipt.
    DuplicateError,
    /// A repeated message is delivered again, as it is after ten minutes.
    DuplicateMissed,
    /// The message is delivered, and its receipt has another payload's digest.
    WrongDigest,
    /// The message is delivered, and its receipt is signed by another access point.
    WrongSigner,
}

impl OwnEffect for PeppolEffect {
    const JSON_KEY: Option<&str> = Some("peppol");
}
