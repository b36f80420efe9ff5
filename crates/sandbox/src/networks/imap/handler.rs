//! Handles one IMAP command. The reply's body is its untagged lines, and its status says how it ended.

use super::{ImapEffect, ImapRoute};
use crate::Effect;
use crate::error::Result;
use crate::faults::ActiveFaults;
use crate::moment::Moment;
use crate::networks::smtp::{mail, oauth};
use crate::simulator::RequestHandler;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};

/// The mails that have arrived. One that is still to come holds back those behind it, since UIDs only rise.
const ARRIVED: &str = "FROM imap_mails WHERE mailbox = ?1
    AND id < coalesce((SELECT min(id) FROM imap_mails WHERE mailbox = ?1 AND at > ?2), 1 << 40)";
const THERE: &str = "body NOTNULL";
/// How much of a mail is searched for a header.
const HEAD_BYTES: i64 = 4000;
/// How far each renumbering moves the UIDs.
const SHIFT: i64 = 10_000;

pub(super) struct Handler<'a> {
    tx: &'a Tx<'a>,
    now: Moment,
    request: &'a Incoming,
    route: ImapRoute,
    faults: ActiveFaults,
    mailbox: String,
}

fn done(lines: impl Into<Vec<u8>>) -> Reply {
    let mut reply = wire::content(200, "text/plain", lines.into());
    let length = super::session::Length(reply.body().len());
    reply.extensions_mut().insert(length);
    reply
}

fn refusal() -> Reply {
    wire::content(403, "text/plain", "")
}

impl<'a> Handler<'a> {
    pub fn new(tx: &'a Tx<'a>, now: Moment, request: &'a Incoming, route: ImapRoute) -> Result<Self> {
        let (mut faults, mailbox) =
            (ActiveFaults::load(tx, now, route)?, request.parameter("user").unwrap_or_default());
        faults.context = Some(mailbox.clone());
        let mut handler = Self { tx, now, request, route, faults, mailbox };
        if route == ImapRoute::ImapFetch && handler.faults.selects_invoices() {
            let files =
                mail::attachments(&String::from_utf8_lossy(&handler.asked_mail()?.unwrap_or_default().1));
            handler.faults.invoice_number = files.into_iter().find_map(|it| it.number);
        }
        Ok(handler)
    }

    /// From 1, and one more with each renumbering.
    fn validity(&self) -> Result<i64> {
        Ok(self.tx.setting(&format!("imap validity {}", self.mailbox))?.unwrap_or(1))
    }

    /// By the numbering that the session has been told of.
    fn shift(&self) -> i64 {
        (self.request.parameter("validity").and_then(|it| it.parse().ok()).unwrap_or(1) - 1) * SHIFT
    }

    /// The rows of the UIDs that are asked for. `*` is the last mail's, also where that turns a range round.
    fn asked_rows(&self) -> Result<(i64, i64)> {
        let set = self.request.parameter("uids").unwrap_or_default();
        let (first, last) = set.split_once(':').unwrap_or((&set, &set));
        let row = |uid: &str| match uid.parse::<u32>() {
            Ok(uid) => Ok(i64::from(uid) - self.shift()),
            Err(_) => self.last_there(),
        };
        let (first, last) = (row(first)?, row(last)?);
        Ok((first.min(last), first.max(last)))
    }

    fn of_arrived(&self, what: &str, condition: &str) -> Result<i64> {
        let sql = format!("SELECT coalesce({what}, 0) {ARRIVED} AND {condition}");
        Ok(self.tx.value(&sql, (&self.mailbox, self.now))?.unwrap_or(0))
    }

    fn last_there(&self) -> Result<i64> {
        self.of_arrived("max(id)", THERE)
    }

    fn delete(&self, row: i64) -> Result<()> {
        let sql = "UPDATE imap_mails SET body = NULL WHERE mailbox = ? AND id = ?";
        self.tx.execute(sql, (&self.mailbox, row)).map(drop)
    }

    fn asked_mail(&self) -> Result<Option<(i64, Vec<u8>)>> {
        let sql = "SELECT id, body FROM imap_mails WHERE id = ? AND mailbox = ? AND at <= ? AND body NOTNULL";
        self.tx.row(sql, (self.asked_rows()?.0, &self.mailbox, self.now))
    }

    fn examine(&mut self) -> Result<Reply> {
        let validity = self.validity()? + i64::from(self.faults.fires(&ImapEffect::Renumber));
        self.tx.set(&format!("imap validity {}", self.mailbox), &validity)?;
        if self.faults.fires(&ImapEffect::Tidy) {
            self.delete(self.last_there()?)?;
        }
        let count = self.of_arrived("count(*)", THERE)?;
        let next = self.of_arrived("max(id)", "TRUE")? + (validity - 1) * SHIFT + 1;
        let lines = format!(
            "* {count} EXISTS\r\n* OK [UIDVALIDITY {validity}] The UIDs are valid\r\n* OK [UIDNEXT {next}] Next\r\n"
        );
        Ok(wire::with_header(done(lines), "validity", &validity.to_string()))
    }

    fn list(&self) -> Result<Reply> {
        let ((first, last), mut lines) = (self.asked_rows()?, String::new());
        let sql = format!(
            "SELECT json_array(id, at, length(body)) {ARRIVED} AND {THERE} AND id BETWEEN ?3 AND ?4 ORDER BY id"
        );
        for (row, at, size) in
            self.tx.records::<(i64, Moment, i64)>(&sql, (&self.mailbox, self.now, first, last))?
        {
            let (uid, date) =
                (row + self.shift(), at.timestamp().strftime("%d-%b-%Y %H:%M:%S +0000").to_string());
            let id = self.message_id(row)?.map(|id| format!("Message-ID: {id}\r\n")).unwrap_or_default();
            lines += &format!(
                "* {row} FETCH (UID {uid} RFC822.SIZE {size} INTERNALDATE \"{date}\" \
                 BODY[HEADER.FIELDS (MESSAGE-ID)] {{{}}}\r\n{id}\r\n)\r\n",
                id.len() + 2
            );
        }
        Ok(done(lines))
    }

    fn message_id(&self, row: i64) -> Result<Option<String>> {
        let sql = "SELECT substr(body, 1, ?) FROM imap_mails WHERE mailbox = ? AND id = ?";
        let head = self.tx.value::<Vec<u8>>(sql, (HEAD_BYTES, &self.mailbox, row))?;
        Ok(head.and_then(|head| mail::header(&String::from_utf8_lossy(&head), "message-id")))
    }

    fn fetch(&mut self) -> Result<Reply> {
        let Some((row, body)) = self.asked_mail()? else { return Ok(done("")) };
        if self.faults.fires(&ImapEffect::Delete) {
            return self.delete(row).map(|()| done(""));
        }
        let head = format!("* {row} FETCH (UID {} BODY[] {{{}}}\r\n", row + self.shift(), body.len());
        Ok(done([head.as_bytes(), &body, b")\r\n"].concat()))
    }
}

impl RequestHandler for Handler<'_> {
    fn faults(&mut self) -> &mut ActiveFaults {
        &mut self.faults
    }

    fn answer(&mut self, _: bool) -> Result<Reply> {
        match self.route {
            ImapRoute::ImapLogin => {
                // A login by OAuth has its line as the call's body.
                let has_bad_token = !self.request.body.is_empty()
                    && (self.faults.fires(&Effect::ExpireAccessToken)
                        || !oauth::admits(self.tx, self.now, &self.request.body));
                let is_refused = self
                    .faults
                    .fire(|effect: &Effect| matches!(effect, Effect::LoginStatus { .. }).then_some(()))
                    .is_some();
                Ok(if has_bad_token || is_refused { refusal() } else { done("") })
            }
            ImapRoute::ImapExamine => self.examine(),
            ImapRoute::ImapList => self.list(),
            ImapRoute::ImapFetch => self.fetch(),
        }
    }

    fn exception(&self, _: u32) -> Result<Reply> {
        Ok(refusal())
    }
}
