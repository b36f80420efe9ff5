use serde::{Deserialize, Serialize};

/// One of the simulated networks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Network {
    Anaf,
    FrPa,
    Ksef,
    Peppol,
    Peppyrus,
    Phoss,
    Smtp,
    Nbp,
    Stripe,
}

/// An operation of a simulated network, as faults select it and the ledger names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    AnafAuthorize,
    AnafToken,
    /// For businesses and for consumers.
    AnafUpload,
    AnafStatus,
    AnafDownload,
    AnafList,
    AnafPagedList,

    FlowToken,
    FlowHealth,
    FlowUpload,
    FlowSearch,
    FlowMetadata,
    /// The file itself: an invoice or a lifecycle message.
    FlowDownload,

    /// A question to Peppol's DNS.
    Sml,
    SmpGroup,
    SmpService,
    /// A GET of the access point's address.
    As4Probe,
    As4Message,
    PeppolCertificate,

    PeppyrusOrganization,
    PeppyrusSend,
    PeppyrusMessage,
    PeppyrusList,
    PeppyrusReport,

    PhossSubmit,
    PhossStatus,

    SmtpConnect,
    SmtpHello,
    SmtpAuth,
    SmtpMail,
    SmtpRecipient,
    /// The command, before any of the message.
    SmtpData,
    /// The line that ends the message, and so hands it over.
    SmtpDot,
    SmtpQuit,
    StripeList,
    /// An invoice or a credit note.
    StripeDocument,
    StripeLines,
    StripeTaxRate,
    StripeCustomer,
    StripeUpdate,
    ExchangeRates,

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
    RateLimits,
    ContextLimits,
    AttachmentStatus,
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

impl Route {
    pub fn network(self) -> Network {
        use Route::*;
        match self {
            AnafAuthorize | AnafToken | AnafUpload | AnafStatus | AnafDownload | AnafList | AnafPagedList => {
                Network::Anaf
            }
            FlowToken | FlowHealth | FlowUpload | FlowSearch | FlowMetadata | FlowDownload => Network::FrPa,
            Sml | SmpGroup | SmpService | As4Probe | As4Message | PeppolCertificate => Network::Peppol,
            PeppyrusOrganization | PeppyrusSend | PeppyrusMessage | PeppyrusList | PeppyrusReport => {
                Network::Peppyrus
            }
            PhossSubmit | PhossStatus => Network::Phoss,
            SmtpConnect | SmtpHello | SmtpAuth | SmtpMail | SmtpRecipient | SmtpData | SmtpDot | SmtpQuit => {
                Network::Smtp
            }
            StripeList | StripeDocument | StripeLines | StripeTaxRate | StripeCustomer | StripeUpdate => {
                Network::Stripe
            }
            ExchangeRates => Network::Nbp,
            _ => Network::Ksef,
        }
    }

    /// Whether it hands a document over, or opens, fills or closes a session.
    pub fn is_write(self) -> bool {
        use Route::*;
        matches!(
            self,
            OpenOnline
                | SendInvoice
                | CloseOnline
                | OpenBatch
                | UploadPart
                | CloseBatch
                | As4Message
                | AnafUpload
                | FlowUpload
                | PeppyrusSend
                | PhossSubmit
                | SmtpDot
        )
    }

    /// An outage feed runs apart from its network, so only a fault that names it reaches it.
    pub(crate) fn is_feed(self) -> bool {
        matches!(self, Self::LatarniaStatus | Self::LatarniaMessages)
    }
}
