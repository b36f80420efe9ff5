//! The receiving side. Whatever Peppol delivers, by any way, is in Peppyrus's inbox and waits at phoss AP too.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use roxmltree::{Document, Node};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::handler::Handler;
use super::message::uuid;
use crate::Effect;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::supply::refused;
use crate::wire::{self, Reply};

#[derive(Serialize, Deserialize)]
struct Inbound {
    row: i64,
    id: String,
    sender: String,
    receiver: String,
    at: Timestamp,
}

pub(crate) fn deliver(tx: &Tx, at: Moment, sender: &str, receiver: &str, document: &[u8]) -> Result<()> {
    let row = tx.next_id("peppol_inbound")?;
    let id = uuid(tx, &format!("inbound {row}"));
    let message =
        Inbound { row, id, sender: sender.to_owned(), receiver: receiver.to_owned(), at: at.timestamp() };
    tx.execute(
        "INSERT INTO peppol_inbound VALUES (?, ?, ?, FALSE, ?)",
        (row, &message.id, at, serde_json::to_string(&message)?),
    )?;
    tx.execute("INSERT INTO peppol_inbound_bodies VALUES (?, ?)", (row, document)).map(drop)
}

/// It goes from the document's first electronic address to its second.
pub(super) fn supply(tx: &Tx, at: Moment, document: &[u8]) -> Result<()> {
    let address = |it: Node| Some(format!("{}:{}", it.attribute("schemeID")?, it.text()?.trim()));
    let addresses = crate::invoice_xml::read(document, |root| {
        let mut named = root.descendants().filter(|it| it.has_tag_name("EndpointID")).filter_map(address);
        named.next().zip(named.next())
    });
    let (sender, receiver) =
        addresses.ok_or_else(|| refused("the document is no UBL with an `EndpointID` for both parties"))?;
    deliver(tx, at, &sender, &receiver, document)
}

impl Inbound {
    fn named(handler: &Handler) -> Result<Option<Self>> {
        let id = handler.request.path.trim_end_matches("/confirm").rsplit('/').next().unwrap_or_default();
        handler.tx.record("SELECT record FROM peppol_inbound WHERE name = ? AND at <= ?", (id, handler.now))
    }

    fn body(&self, tx: &Tx) -> Result<Vec<u8>> {
        Ok(tx
            .value("SELECT body FROM peppol_inbound_bodies WHERE message = ?", [self.row])?
            .unwrap_or_default())
    }

    fn shown(&self, handler: &Handler) -> Result<Value> {
        let sql = "SELECT 1 FROM peppyrus_confirmed WHERE context = ? AND message = ?";
        Ok(json!({
            "id": self.id,
            "sender": self.sender,
            "recipient": self.receiver,
            "direction": "IN",
            "folder": "inbox",
            "fileContent": STANDARD.encode(self.body(handler.tx)?),
            "created": self.at,
            "confirmed": handler.tx.value::<i64>(sql, (&handler.faults.context, self.row))?.is_some(),
        }))
    }
}

pub(super) fn invoice_number(handler: &Handler) -> Result<Option<String>> {
    Ok(Inbound::named(handler)?
        .map(|it| it.body(handler.tx))
        .transpose()?
        .and_then(|it| crate::invoice_xml::invoice_number(&it)))
}

pub(super) fn message(handler: &Handler) -> Result<Reply> {
    Inbound::named(handler)?.map_or(Ok(wire::empty(404)), |it| Ok(wire::json(200, it.shown(handler)?)))
}

/// A second confirmation is a 404.
pub(super) fn confirm(handler: &Handler) -> Result<Reply> {
    let Some(message) = Inbound::named(handler)? else { return Ok(wire::empty(404)) };
    let sql = "INSERT OR IGNORE INTO peppyrus_confirmed VALUES (?, ?)";
    let is_new = handler.tx.execute(sql, (&handler.faults.context, message.row))? > 0;
    Ok(if is_new { wire::json(200, json!(true)) } else { wire::empty(404) })
}

/// Without `confirmed`, or with `false`, it leaves out what the caller's key has confirmed.
pub(super) fn list(handler: &mut Handler) -> Result<Reply> {
    const MATCHING: &str = "FROM peppol_inbound WHERE at <= ?1
        AND (?2 OR NOT EXISTS (SELECT 1 FROM peppyrus_confirmed WHERE context = ?3 AND message = id))";
    let lag =
        handler.faults.fire(|effect| if let Effect::ListLags { by } = effect { Some(*by) } else { None });
    let (tx, request, until) = (handler.tx, handler.request, handler.now + -lag.unwrap_or_default());
    let shows_all = request.parameter("confirmed").is_some_and(|it| it != "false");
    let is_hidden = !shows_all && handler.faults.fires(&super::HandOffEffect::Confirmed);
    let count: i64 = tx
        .value(&format!("SELECT count(*) {MATCHING}"), (until, shows_all, &handler.faults.context))?
        .unwrap_or(0);
    if count == 0 || is_hidden {
        return Ok(wire::json(404, json!("No message was found.")));
    }
    let number = |name| {
        request.parameter(name).and_then(|it| it.parse::<u32>().ok()).filter(|&it| it > 0).map(i64::from)
    };
    let (size, page) = (number("perPage").unwrap_or(10).min(100), number("page").unwrap_or(1));
    let params = (until, shows_all, &handler.faults.context, size, (page - 1) * size);
    let items: Vec<Inbound> =
        tx.records(&format!("SELECT record {MATCHING} ORDER BY at, id LIMIT ?4 OFFSET ?5"), params)?;
    let items = items.iter().map(|it| it.shown(handler)).collect::<Result<Vec<_>>>()?;
    let meta = json!({ "pages": (count + size - 1) / size, "currentPage": page, "itemCount": count });
    Ok(wire::json(200, json!({ "items": items, "meta": meta })))
}

/// What phoss AP has yet to forward.
pub(super) fn in_processing(handler: &mut Handler) -> Result<Reply> {
    let has_given_up = handler.faults.fires(&super::HandOffEffect::ForwardFails);
    let sql = "SELECT record FROM peppol_inbound WHERE NOT forwarded AND at <= ? ORDER BY id";
    let show = |(place, it): (usize, Inbound)| {
        json!({
            "sbdhInstanceID": it.id,
            "senderID": format!("iso6523-actorid-upis::{}", it.sender),
            "receiverID": format!("iso6523-actorid-upis::{}", it.receiver),
            "status": if has_given_up && place == 0 { "permanently_failed" } else { "received" },
            "receivedDT": it.at,
        })
    };
    Ok(wire::json(200, handler.tx.records(sql, [handler.now])?.into_iter().enumerate().map(show).collect()))
}

/// The next envelope that phoss AP would post. The sandbox calls nobody, so its caller does the posting.
pub(super) fn next_to_forward(tx: &Tx, now: Moment) -> Result<Reply> {
    let sql = "SELECT record FROM peppol_inbound WHERE NOT forwarded AND at + 0 <= ? ORDER BY id LIMIT 1";
    let Some(message) = tx.record::<Inbound>(sql, [now])? else { return Ok(wire::empty(204)) };
    tx.execute("UPDATE peppol_inbound SET forwarded = TRUE WHERE id = ?", [message.row])?;
    let body = message.body(tx)?;
    let text = String::from_utf8_lossy(&body);
    let root = Document::parse(&text).map_or(0..0, |it| it.root_element().range());
    let [sender, receiver] =
        [&message.sender, &message.receiver].map(|it| it.replace('&', "&amp;").replace('<', "&lt;"));
    let envelope = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <sh:StandardBusinessDocument xmlns:sh=\"http://www.unece.org/cefact/namespaces/StandardBusinessDocumentHeader\">\
         <sh:StandardBusinessDocumentHeader><sh:HeaderVersion>1.0</sh:HeaderVersion>\
         <sh:Sender><sh:Identifier Authority=\"iso6523-actorid-upis\">{sender}</sh:Identifier></sh:Sender>\
         <sh:Receiver><sh:Identifier Authority=\"iso6523-actorid-upis\">{receiver}</sh:Identifier></sh:Receiver>\
         <sh:DocumentIdentification><sh:InstanceIdentifier>{}</sh:InstanceIdentifier>\
         <sh:CreationDateAndTime>{}</sh:CreationDateAndTime></sh:DocumentIdentification>\
         </sh:StandardBusinessDocumentHeader>{}</sh:StandardBusinessDocument>",
        message.id, message.at, &text[root]
    );
    Ok(wire::with_header(wire::content(200, "application/xml", envelope), "x-sbdh-instance-id", &message.id))
}
