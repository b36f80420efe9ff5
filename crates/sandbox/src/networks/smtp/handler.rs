//! Handles one step of an SMTP dialogue.

use super::{MAX_BYTES, Mail, SmtpEffect, SmtpRoute, mail, oauth};
use crate::Effect;
use crate::error::Result;
use crate::faults::ActiveFaults;
use crate::moment::Moment;
use crate::simulator::RequestHandler;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};

pub(super) struct Handler<'a> {
    tx: &'a Tx<'a>,
    now: Moment,
    request: &'a Incoming,
    route: SmtpRoute,
    faults: ActiveFaults,
}

fn reply(code: u16, text: impl Into<String>) -> Reply {
    wire::content(code, "text/plain", text.into())
}

impl<'a> Handler<'a> {
    pub fn new(tx: &'a Tx<'a>, now: Moment, request: &'a Incoming, route: SmtpRoute) -> Result<Self> {
        let mut faults = ActiveFaults::load(tx, now, route)?;
        faults.context = request.parameter("from");
        if faults.selects_invoices() {
            let attachments = mail::attachments(&String::from_utf8_lossy(&request.body));
            faults.invoice_number = attachments.into_iter().find_map(|it| it.number);
        }
        Ok(Self { tx, now, request, route, faults })
    }

    /// A login by OAuth has its line as the call's body.
    fn admits(&mut self) -> bool {
        if self.request.body.is_empty() {
            return !self.faults.fires(&SmtpEffect::PasswordsOff);
        }
        !self.faults.fires(&Effect::ExpireAccessToken) && oauth::admits(self.tx, self.now, &self.request.body)
    }

    fn receive(&mut self) -> Result<Reply> {
        let (row, text) = (self.tx.next_id("mails")?, String::from_utf8_lossy(&self.request.body));
        let attachments = mail::attachments(&text);
        let invoices = attachments.iter().filter(|it| it.number.is_some()).count();
        let mail = Mail {
            queue_id: hex::encode_upper(&self.tx.derive(&format!("mail {row}")).as_ref()[..6]),
            message_id: mail::header(&text, "message-id"),
            from: self.request.parameter("from").unwrap_or_default(),
            to: self.request.parameters("to").collect(),
            hash: mail::hash(&self.request.body),
            attachments,
            taken_at: self.now.timestamp(),
            delivered: invoices <= 1 && !self.faults.fires(&SmtpEffect::DropMail),
        };
        self.tx.put("mails", row, &mail)?;
        for recipient in mail.to.iter().filter(|_| mail.delivered) {
            crate::networks::imap::deliver(self.tx, self.now, recipient, &self.request.body)?;
        }
        Ok(reply(250, format!("2.0.0 Queued as {}", mail.queue_id)))
    }
}

impl RequestHandler for Handler<'_> {
    fn faults(&mut self) -> &mut ActiveFaults {
        &mut self.faults
    }

    fn answer(&mut self, _: bool) -> Result<Reply> {
        let refuses = |effect: &Effect| matches!(effect, Effect::LoginStatus { .. }).then_some(());
        Ok(match self.route {
            SmtpRoute::SmtpConnect => reply(220, "sandbox.invalid ESMTP"),
            SmtpRoute::SmtpHello => {
                reply(250, format!("sandbox.invalid\nSIZE {MAX_BYTES}\nAUTH PLAIN XOAUTH2"))
            }
            SmtpRoute::SmtpAuth if self.faults.fire(refuses).is_some() => {
                reply(535, "5.7.8 Wrong name or password")
            }

            SmtpRoute::SmtpToken => {
                oauth::issue(self.tx, self.now, &self.request.body, self.faults.fire(refuses).is_some())
            }
            SmtpRoute::SmtpAuth => match self.admits() {
                true => reply(235, "2.7.0 Logged in"),
                false => reply(535, "5.7.3 Authentication unsuccessful"),
            },
            SmtpRoute::SmtpData => reply(354, "End with a dot on a line of its own"),
            SmtpRoute::SmtpDot => self.receive()?,
            SmtpRoute::SmtpQuit => reply(221, "2.0.0 Bye"),
            _ => reply(250, "2.1.0 Ok"),
        })
    }

    fn exception(&self, code: u32) -> Result<Reply> {
        Ok(reply(if (400..600).contains(&code) { code as u16 } else { 451 }, "Refused by a scripted fault"))
    }
}
