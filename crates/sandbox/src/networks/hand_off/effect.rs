use serde::{Deserialize, Serialize};

use crate::simulator::OwnEffect;

/// The effects that only phoss AP and Peppyrus have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum HandOffEffect {
    /// The access point's own check of the document fails.
    Invalid,
    /// It gives up after its tries. If `delivered`, only the receipts were lost.
    GiveUp { delivered: bool },
    /// phoss AP delivers, and answers 422 since it could not store its statistics.
    ReportingFails,
    /// phoss AP delivers, and the receiver's message level status is a rejection.
    ReceiverRejects,
    /// phoss AP has moved a finished message to its archive.
    Archived,
    /// phoss AP finds no endpoint for the document type, and looks again without end.
    LookupFails,
    /// phoss AP is in Peppol's live network. It comes set to the test network.
    LiveStage,
    /// phoss AP's status page is switched off.
    StatusHidden,
    /// Somebody has confirmed Peppyrus's messages, so its lists leave them out by default.
    Confirmed,
    /// phoss AP lists the oldest message that it has yet to forward as given up.
    ForwardFails,
}

impl OwnEffect for HandOffEffect {
    const JSON_KEY: Option<&str> = Some("hand_off");
}
