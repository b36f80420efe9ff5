//! A message that an access point has taken in, and what becomes of it.

use aws_lc_rs::digest;
use roxmltree::Node;

use super::handler::Handler;
use super::{AccessPoint, HandOff, HandOffEffect, HandOffOutcome};
use crate::Effect;
use crate::error::Result;
use crate::invoice_xml::{invoice_number, read, text};
use crate::moment::Moment;
use crate::store::Tx;

const UNREGISTERED: &str = "0088:0000000000000";

/// A message's identifiers as the caller gave them, without their scheme prefixes.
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
    /// Decides the outcome of a message. It is not stored until `save`.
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
                HandOffEffect::Invalid => Some(HandOffOutcome::Invalid),
                HandOffEffect::GiveUp { delivered: false } => Some(HandOffOutcome::Undelivered),
                HandOffEffect::GiveUp { .. } => Some(HandOffOutcome::DeliveredUnconfirmed),
                HandOffEffect::LookupFails if access_point == AccessPoint::Phoss => {
                    Some(HandOffOutcome::NoEndpoint)
                }
                HandOffEffect::ReceiverRejects if access_point == AccessPoint::Phoss => {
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
        if delivered || self.outcome == HandOffOutcome::DeliveredUnconfirmed {
            super::inbound::deliver(tx, self.final_at.into(), &self.sender, &self.receiver, document)?;
        }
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

pub(super) fn uuid(tx: &Tx, name: &str) -> String {
    let seed = tx.derive(name);
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&seed.as_ref()[part])).join("-")
}
