//! The dialogue with an IMAP server. It only ever examines and peeks, so no mail or flag changes.

use std::{io, ops::RangeInclusive, time::Duration};

use async_imap::{
    Authenticator, Client, Session,
    error::Error,
    imap_proto::{AttributeValue, MailboxDatum, Response, ResponseCode, Status},
};
use base64::{Engine as _, engine::general_purpose::STANDARD_NO_PAD};
use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{Sha256, connector::Halt};

use super::{Mailbox, guard::Guarded, problems};
use crate::mail::{Dial, DialError, LoginProof, Tls, secure};
use crate::peppol::problems::{halt, unusable};

/// A mail gets the timeout once more for each this many bytes.
const BYTES_PER_TIMEOUT: u32 = 2_000_000;

/// A folder that is open for reading.
pub struct Folder {
    session: Session<Guarded>,
    timeout: Duration,
    /// While it stays the same, so does each mail's UID.
    pub validity: u32,
    /// The last UID that had been given out when it was opened, or 0 if the server does not say.
    pub last_given: u32,
    is_empty: bool,
}

#[derive(Default)]
pub struct Heading {
    pub uid: u32,
    pub size: u32,
    pub received_at: Option<Timestamp>,
    /// A short hash of its Message-ID, or else of its size and time. Unlike the UID, it outlasts a renumbering.
    pub fingerprint: String,
}

/// Says its one line, and answers a further challenge, which is a refusal, with nothing.
struct Sasl(String);

impl Authenticator for Sasl {
    type Response = String;

    fn process(&mut self, _: &[u8]) -> String {
        std::mem::take(&mut self.0)
    }
}

impl Folder {
    /// `secret` is the password or the token.
    pub async fn open(
        dial: &dyn Dial,
        mailbox: &Mailbox,
        secret: &str,
        timeout: Duration,
    ) -> Result<Self, Halt> {
        let session =
            within(timeout, async { log_in(connect(dial, mailbox).await?, mailbox, secret).await }).await?;
        let mut folder = Self { session, timeout, validity: 0, last_given: 0, is_empty: false };
        let (mut validity, mut last_given, mut count) = (None, 0, None);
        let command = format!("EXAMINE \"{}\"", folder_name(&mailbox.folder));
        let is_open = folder.run(&command, timeout, |response| match response {
            Response::Data { outcome, .. } => match outcome.code {
                Some(ResponseCode::UidValidity(value)) => validity = Some(value),
                Some(ResponseCode::UidNext(next)) => last_given = next.saturating_sub(1),
                _ => {}
            },
            Response::MailboxData(MailboxDatum::Exists(mails)) => count = Some(*mails),
            _ => {}
        });
        if !is_open.await? {
            return Err(problems::no_folder());
        }
        let validity = validity.ok_or_else(|| problems::unreachable("it gives the folder no UIDVALIDITY"))?;
        Ok(Self { validity, last_given, is_empty: count == Some(0), ..folder })
    }

    /// 0 if there is no mail.
    pub async fn last_uid(&mut self) -> Result<u32, Halt> {
        let mut last = 0;
        if !self.is_empty {
            self.fetch("* (UID)", self.timeout, |heading, _| last = last.max(heading.uid)).await?;
        }
        Ok(last)
    }

    pub async fn each_heading(
        &mut self,
        uids: RangeInclusive<u32>,
        mut take: impl FnMut(Heading) + Send,
    ) -> Result<(), Halt> {
        let (first, last) = (uids.start(), uids.end());
        let what =
            format!("{first}:{last} (UID RFC822.SIZE INTERNALDATE BODY.PEEK[HEADER.FIELDS (MESSAGE-ID)])");
        // A server may also report changed flags at any time, with a UID and no date.
        let is_asked = |it: &Heading| uids.contains(&it.uid) && (it.size > 0 || it.received_at.is_some());
        self.fetch(&what, self.timeout, |heading, message_id| {
            if is_asked(&heading) {
                let hash = match message_id.map(<[u8]>::trim_ascii).filter(|it| !it.is_empty()) {
                    Some(message_id) => Sha256::of(message_id),
                    None => Sha256::of(format!("{} {:?}", heading.size, heading.received_at).as_bytes()),
                };
                take(Heading { fingerprint: format!("{:.16}", hash.to_string()), ..heading })
            }
        })
        .await
    }

    /// `None` if it is no longer there.
    pub async fn mail(&mut self, uid: u32, size: u32) -> Result<Option<Bytes>, Halt> {
        let (mut mail, timeout) = (None, self.timeout.saturating_mul(1 + size / BYTES_PER_TIMEOUT));
        let keep = |heading: Heading, body: Option<&[u8]>| {
            if let Some(body) = body.filter(|_| heading.uid == uid) {
                mail = Some(Bytes::copy_from_slice(body));
            }
        };
        self.fetch(&format!("{uid} (UID BODY.PEEK[])"), timeout, keep).await?;
        Ok(mail)
    }

    pub async fn close(mut self) {
        tokio::time::timeout(self.timeout, self.session.logout()).await.ok();
    }

    async fn fetch(
        &mut self,
        what: &str,
        timeout: Duration,
        mut take: impl FnMut(Heading, Option<&[u8]>) + Send,
    ) -> Result<(), Halt> {
        let read = |response: &Response<'_>| {
            let Response::Fetch(_, attributes) = response else { return };
            let (mut heading, mut body) = (Heading::default(), None);
            for attribute in attributes {
                match attribute {
                    AttributeValue::Uid(uid) => heading.uid = *uid,
                    AttributeValue::Rfc822Size(size) => heading.size = *size,
                    AttributeValue::InternalDate(text) => {
                        heading.received_at = Timestamp::strptime("%d-%b-%Y %H:%M:%S %z", text.trim()).ok();
                    }
                    AttributeValue::BodySection { data, .. } => body = data.as_deref(),
                    _ => {}
                }
            }
            take(heading, body);
        };
        let is_done = self.run(&format!("UID FETCH {what}"), timeout, read).await?;
        is_done.then_some(()).ok_or_else(|| problems::unreachable("it refused to hand over a mail"))
    }

    /// Says whether the server confirmed the command. The crate's own commands take a line that breaks
    /// for the end of their answer, and a short list must never pass for a whole one.
    async fn run(
        &mut self,
        command: &str,
        timeout: Duration,
        mut hear: impl FnMut(&Response<'_>) + Send,
    ) -> Result<bool, Halt> {
        within(timeout, async {
            let id = self.session.run_command(command).await.map_err(broken)?;
            loop {
                let response = self.session.read_response().await.map_err(|error| broken(error.into()))?;
                match response.ok_or_else(|| broken(Error::ConnectionLost))?.parsed() {
                    Response::Done { tag, status, .. } if *tag == id => return Ok(*status == Status::Ok),
                    other => hear(other),
                }
            }
        })
        .await
    }
}

async fn connect(dial: &dyn Dial, mailbox: &Mailbox) -> Result<Client<Guarded>, Halt> {
    let secured = async |line| {
        secure(line, &mailbox.host).await.map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => problems::insecure(error),
            _ => problems::unreachable(error),
        })
    };
    let line =
        dial.dial(&mailbox.host, mailbox.port, mailbox.tls == Tls::Off).await.map_err(
            |error| match error {
                DialError::Forbidden(objection) => halt(unusable(objection)),
                DialError::Unreachable(cause) => problems::unreachable(cause),
            },
        )?;
    let line = if mailbox.tls == Tls::FromStart { secured(line).await? } else { line };
    let mut client = Client::new(Guarded::new(line));
    let greeting = client.read_response().await.map_err(|error| broken(error.into()))?;
    if !greeting.is_some_and(|it| matches!(it.parsed(), Response::Data { status: Status::Ok, .. })) {
        return Err(problems::unreachable("it did not greet as an IMAP server does"));
    }
    if mailbox.tls != Tls::ByUpgrade {
        return Ok(client);
    }
    match client.run_command_and_check_ok("STARTTLS", None).await {
        Ok(()) => Ok(Client::new(Guarded::new(secured(client.into_inner().line).await?))),
        Err(Error::No(_) | Error::Bad(_)) => Err(problems::insecure("it offers no STARTTLS")),
        Err(error) => Err(broken(error)),
    }
}

async fn log_in(client: Client<Guarded>, mailbox: &Mailbox, secret: &str) -> Result<Session<Guarded>, Halt> {
    let (user, is_oauth) = (&mailbox.login.user, matches!(mailbox.login.proof, LoginProof::OAuth { .. }));
    let session = if is_oauth {
        client.authenticate("XOAUTH2", Sasl(format!("user={user}\x01auth=Bearer {secret}\x01\x01"))).await
    } else if user.is_ascii() && secret.is_ascii() {
        client.login(user, secret).await
    } else {
        client.authenticate("PLAIN", Sasl(format!("\0{user}\0{secret}"))).await
    };
    session.map_err(|(error, _)| match error {
        Error::No(words) if words.contains("[UNAVAILABLE]") => {
            problems::unreachable("it takes no logins now")
        }
        Error::No(_) | Error::Bad(_) | Error::Validate(_) => problems::login_refused(is_oauth),
        error => broken(error),
    })
}

/// The crate's own words may quote a mail, so they are left out.
fn broken(error: Error) -> Halt {
    problems::unreachable(match error {
        Error::Io(error) if error.kind() == io::ErrorKind::FileTooLarge => "its answer is too large",
        Error::Io(error) if error.kind() != io::ErrorKind::Other => "the connection broke",
        Error::ConnectionLost => "it hung up",
        _ => "its answer is not IMAP",
    })
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Halt>>) -> Result<T, Halt> {
    tokio::time::timeout(limit, work)
        .await
        .map_err(|_| problems::unreachable(format!("no reply in {limit:?}")))?
}

/// In IMAP's modified UTF-7, and fit to stand between quotes.
fn folder_name(name: &str) -> String {
    let (chars, is_plain) = (name.chars().collect::<Vec<_>>(), |c: &char| (' '..='~').contains(c));
    let write = |run: &[char]| match (run.iter().all(is_plain), String::from_iter(run)) {
        (true, text) => text.replace('&', "&-").replace('\\', "\\\\").replace('"', "\\\""),
        (false, text) => {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            format!("&{}-", STANDARD_NO_PAD.encode(bytes).replace('/', ","))
        }
    };
    chars.chunk_by(|one, next| is_plain(one) == is_plain(next)).map(write).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folder_name_stays_a_name() {
        assert_eq!(super::folder_name("Eingänge/R&D"), "Eing&AOQ-nge/R&-D");
        assert_eq!(super::folder_name("a\"\r\nb"), "a\\\"&AA0ACg-b");
    }
}
