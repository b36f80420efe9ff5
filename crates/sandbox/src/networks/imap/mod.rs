//! Mailboxes, with as much of IMAP as it takes to read them. There is no TLS, and any password works.
//!
//! The user's name is the mailbox's address. As with the relay, a `session` turns each command into a call,
//! so the same faults reach it and the same ledger lists it.

mod handler;
mod session;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::smtp::mail::header;
use crate::Network;
use crate::error::Result;
use crate::invoice_xml;
use crate::moment::Moment;
use crate::simulator::{BoxedHandler, OwnEffect, OwnRoute, Simulator};
use crate::store::Tx;
use crate::supply::refused;
use crate::wire::Incoming;

/// The method of the calls that a session makes. No HTTP client sends it.
const METHOD: &str = "IMAP";

impl Network {
    pub const IMAP: Self = Self("imap");
}

/// The routes of the mailboxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImapRoute {
    ImapLogin,
    ImapExamine,
    /// The UIDs, sizes and dates of a range.
    ImapList,
    /// One whole mail.
    ImapFetch,
}

impl OwnRoute for ImapRoute {
    const NETWORKS: &[Network] = &[Network::IMAP];

    fn is_write(self) -> bool {
        false
    }
}

/// The effects that only the mailboxes have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ImapEffect {
    /// The mailbox gets another `UIDVALIDITY`, and each mail another UID, for good.
    Renumber,
    /// The mail that is asked for has just been deleted.
    Delete,
    /// The newest mail has been moved away just before the mailbox is opened.
    Tidy,
}

impl OwnEffect for ImapEffect {
    const JSON_KEY: Option<&str> = Some("imap");
}

#[derive(Default)]
pub(super) struct Imap;

impl Simulator for Imap {
    fn schema(&self) -> &'static str {
        include_str!("schema.sql")
    }

    fn supply(&self, tx: &Tx, network: Network, at: Moment, document: &[u8]) -> Option<Result<()>> {
        (network == Network::IMAP).then(|| supply(tx, at, document))
    }

    fn handler<'a>(
        &'a self,
        tx: &'a Tx<'a>,
        now: Moment,
        request: &'a Incoming,
    ) -> Result<Option<BoxedHandler<'a>>> {
        let route = match request.path.strip_prefix("/imap/").filter(|_| request.method == METHOD) {
            Some("login") => ImapRoute::ImapLogin,
            Some("examine") => ImapRoute::ImapExamine,
            Some("list") => ImapRoute::ImapList,
            Some("fetch") => ImapRoute::ImapFetch,
            _ => return Ok(None),
        };
        Ok(Some(Box::new(handler::Handler::new(tx, now, request, route)?)))
    }
}

impl crate::Sandbox {
    /// Each mail that is in a mailbox, with that mailbox's address, oldest first.
    pub fn delivered_mails(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT json_array(mailbox, CAST(body AS TEXT)) FROM imap_mails WHERE body IS NOT NULL ORDER BY rowid";
        self.transact(|tx, _| tx.records(sql, []))
    }
}

pub(super) fn deliver(tx: &Tx, at: Moment, recipient: &str, mail: &[u8]) -> Result<()> {
    tx.execute(
        "INSERT INTO imap_mails SELECT ?1, coalesce(max(id), 0) + 1, ?2, ?3 FROM imap_mails WHERE mailbox = ?1",
        (recipient.to_lowercase(), at, mail),
    )
    .map(drop)
}

/// A whole mail goes to its `To`, and a UBL invoice is mailed to its buyer's electronic address.
fn supply(tx: &Tx, at: Moment, document: &[u8]) -> Result<()> {
    let text = String::from_utf8_lossy(document).replace("\r\n", "\n").replace('\n', "\r\n");
    if let Some(to) = header(&text, "to").filter(|_| !text.trim_start().starts_with('<')) {
        return deliver(
            tx,
            at,
            to.rsplit('<').next().unwrap_or_default().trim_end_matches('>'),
            text.as_bytes(),
        );
    }
    let buyer = invoice_xml::read(document, |root| {
        invoice_xml::text(root, &["AccountingCustomerParty", "Party", "EndpointID"])
    });
    let to = buyer.ok_or_else(|| {
        refused("the body is neither a mail with a `To`, nor UBL with the buyer's `EndpointID`")
    })?;
    let lines: Vec<_> = document.chunks(57).map(|line| STANDARD.encode(line)).collect();
    let id = tx.value::<i64>("SELECT coalesce(max(rowid), 0) + 1 FROM imap_mails", [])?.unwrap_or_default();
    let mail = format!(
        "From: supplier@sandbox.invalid\r\nTo: {to}\r\nSubject: Rechnung\r\nMIME-Version: 1.0\r\n\
         Message-ID: <{id}@sandbox.invalid>\r\n\
         Content-Type: multipart/mixed; boundary=\"-\"\r\n\r\n\
         ---\r\nContent-Type: application/xml; name=\"rechnung.xml\"\r\nContent-Transfer-Encoding: base64\r\n\r\n{}\r\n-----\r\n",
        lines.join("\r\n")
    );
    deliver(tx, at, &to, mail.as_bytes())
}
