//! A message that an access point has taken in, and what becomes of it.

use aws_lc_rs::digest;
use jiff::Timestamp;
use roxmltree::{Document, Node};
use serde::{Deserialize, Serialize};

use super::Handler;
use crate::Effect;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;

const UNREGISTERED: &str = "0088:0000000000000";

/// The faults that only phoss AP and Peppyrus have.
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessPoint {
    Phoss,
    Peppyrus,
}

/// One copy of a document, handed to an access point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandOff {
    pub access_point: AccessPoint,
    /// What the caller can ask for it by.
    pub id: String,
    /// The caller's key.
    pub context: String,
    pub sender: String,
    pub receiver: String,
    pub document_type: String,
    pub process: String,
    /// SHA-256 of the bytes, in hex.
    pub hash: String,
    pub number: Option<String>,
    pub taken_at: Timestamp,
    /// The truth from `final_at` on. Until then the access point is still trying.
    pub outcome: HandOffOutcome,
    pub final_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HandOffOutcome {
    Delivered,
    /// Delivered, and shown as failed.
    DeliveredUnconfirmed,
    RejectedByReceiver,
    Undelivered,
    Unregistered,
    Invalid,
}

/// As the caller names them, without schemes.
pub(super) struct PeppolIdentifiers {
    pub sender: String,
    pub receiver: String,
    pub document_type: String,
    pub process: String,
}

impl PeppolIdentifiers {
    pub fn is_unregistered(&self) -> bool {
        self.receiver == UNREGISTERED
    }

    pub fn are_well_formed(&self) -> bool {
        let is_participant = |id: &str| {
            id.split_once(':').is_some_and(|(scheme, value)| {
                scheme.len() == 4 && scheme.bytes().all(|it| it.is_ascii_digit()) && !value.is_empty()
            })
        };
        is_participant(&self.sender) && is_participant(&self.receiver) && self.process.starts_with("urn:")
    }

    /// Whether the document type names the document's own root, specification and version.
    fn describe(&self, document: &[u8]) -> bool {
        let own = |root: Node| {
            let (name, is_ubl) = (root.tag_name(), root.tag_name().name() != "CrossIndustryInvoice");
            let (path, version): (&[&str], _) = match is_ubl {
                true => (&["CustomizationID"], "2.1"),
                false => (
                    &["ExchangedDocumentContext", "GuidelineSpecifiedDocumentContextParameter", "ID"],
                    "D16B",
                ),
            };
            Some(format!("{}::{}##{}::{version}", name.namespace()?, name.name(), text(root, path)?))
        };
        read(document, own).is_some_and(|own| own == self.document_type)
    }
}

impl HandOff {
    /// Settles its fate, and stores nothing yet.
    pub(super) fn new(
        handler: &mut Handler,
        id: String,
        identifiers: PeppolIdentifiers,
        document: &[u8],
    ) -> Self {
        let (access_point, now, faults) = (handler.access_point, handler.now, &mut handler.faults);
        let outcome = if !identifiers.describe(document) {
            HandOffOutcome::Invalid
        } else if identifiers.is_unregistered() {
            HandOffOutcome::Unregistered
        } else {
            let scripted = faults.fire(|effect| match effect {
                Effect::HandOff(HandOffEffect::Invalid) => Some(HandOffOutcome::Invalid),
                Effect::HandOff(HandOffEffect::GiveUp { delivered: false }) => {
                    Some(HandOffOutcome::Undelivered)
                }
                Effect::HandOff(HandOffEffect::GiveUp { .. }) => Some(HandOffOutcome::DeliveredUnconfirmed),
                Effect::HandOff(HandOffEffect::ReceiverRejects) if access_point == AccessPoint::Phoss => {
                    Some(HandOffOutcome::RejectedByReceiver)
                }
                _ => None,
            });
            scripted.unwrap_or(HandOffOutcome::Delivered)
        };
        let slow = faults.fire(|effect| match effect {
            Effect::SlowProcessing { duration } => Some(*duration),
            _ => None,
        });
        let PeppolIdentifiers { sender, receiver, document_type, process } = identifiers;
        Self {
            access_point,
            id,
            context: faults.context.clone().unwrap_or_default(),
            sender,
            receiver,
            document_type,
            process,
            hash: hex::encode(digest::digest(&digest::SHA256, document)),
            number: invoice_number(document),
            taken_at: now.timestamp(),
            outcome,
            final_at: (now + slow.unwrap_or_default()).timestamp(),
        }
    }

    pub(super) fn save(&self, tx: &Tx, document: &[u8]) -> Result<()> {
        let delivered = self.outcome == HandOffOutcome::Delivered;
        let row = (&self.id, &self.context, delivered, serde_json::to_string(self)?, document);
        tx.execute(
            "INSERT INTO hand_offs (name, context, delivered, record, body) VALUES (?, ?, ?, ?, ?)",
            row,
        )
        .map(drop)
    }

    pub(super) fn named(tx: &Tx, access_point: AccessPoint, id: &str) -> Result<Vec<Self>> {
        let all: Vec<Self> = tx.records("SELECT record FROM hand_offs WHERE name = ? ORDER BY id", [id])?;
        Ok(all.into_iter().filter(|it| it.access_point == access_point).collect())
    }

    pub(super) fn is_final(&self, now: Moment) -> bool {
        self.final_at <= now.timestamp()
    }
}

pub(crate) fn messages(tx: &Tx) -> Result<Vec<HandOff>> {
    tx.records("SELECT record FROM hand_offs ORDER BY id", [])
}

pub(crate) fn count_messages(tx: &Tx) -> Result<(u32, u32)> {
    Ok(tx.row("SELECT count(*), coalesce(sum(delivered), 0) FROM hand_offs", [])?.unwrap_or_default())
}

/// Of a UBL or CII invoice.
pub(crate) fn invoice_number(document: &[u8]) -> Option<String> {
    read(document, |root| text(root, &["ID"]).or_else(|| text(root, &["ExchangedDocument", "ID"])))
}

fn read<T>(document: &[u8], look: impl FnOnce(Node) -> Option<T>) -> Option<T> {
    look(Document::parse(&String::from_utf8_lossy(document)).ok()?.root_element())
}

fn text(from: Node, path: &[&str]) -> Option<String> {
    let node = path.iter().try_fold(from, |node, name| node.children().find(|it| it.has_tag_name(*name)))?;
    Some(node.text()?.trim().to_owned())
}
