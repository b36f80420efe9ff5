//! The dialogue with a relay. Nothing but a mail's final dot can deliver.

use std::{io, sync::Arc, time::Duration};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use kwit_core::{EmailAddress, connector::Halt};

use super::{
    Dial, DialError, Login, LoginProof, Relay, SANDBOX_RELAY, Tls, Tokens, halt, problems,
    smtp::{Reply, Smtp},
};
use crate::Transport;

/// Opens connections to relays.
pub struct Opener {
    dial: Arc<dyn Dial>,
    timeout: Duration,
    tokens: Tokens,
}

impl Opener {
    pub fn new(dial: Arc<dyn Dial>, to_token_servers: Transport) -> Self {
        Self { dial, timeout: to_token_servers.timeout(), tokens: Tokens::new(to_token_servers) }
    }

    /// Connects and logs in, for mail of `from`. A token that the relay refuses is renewed, once.
    pub async fn open(&self, relay: &Relay, from: &EmailAddress, now: Timestamp) -> Result<Submission, Halt> {
        let connect = || connect(&*self.dial, relay, from.domain(), self.timeout);
        let Some(login) = &relay.login else { return connect().await };
        let mut may_renew = true;
        loop {
            let secret = self.tokens.secret_for(login, now).await?;
            let mut submission = connect().await?;
            match submission.log_in(login, secret.expose()).await {
                Err(Halt::Credential { .. }) if self.tokens.forget(login) && may_renew => may_renew = false,
                logged_in => return logged_in.map(|()| submission),
            }
        }
    }
}

pub struct Submission {
    smtp: Smtp,
    /// What the relay calls itself.
    relay_name: String,
    /// The relay's extensions, in capitals.
    offers: Vec<String>,
}

/// Connects and secures the line.
async fn connect(
    dial: &dyn Dial,
    relay: &Relay,
    greeting: &str,
    timeout: Duration,
) -> Result<Submission, Halt> {
    let dialling = tokio::time::timeout(timeout, dial.dial(&relay.host, relay.port, relay.tls == Tls::Off));
    let line = dialling.await.map_err(broken)?.map_err(|error| match error {
        DialError::Forbidden(objection) => halt(problems::forbidden(objection)),
        DialError::Unreachable(cause) => broken(cause),
    })?;
    let mut smtp = Smtp::new(line, timeout);
    if relay.tls == Tls::FromStart {
        smtp = smtp.secure(&relay.host).await.map_err(insecure)?;
    }
    expect(220, smtp.reply().await)?;
    let mut submission = Submission::greet(smtp, greeting).await?;
    if relay.tls == Tls::ByUpgrade {
        if submission.offer("STARTTLS").is_none() {
            return Err(halt(problems::no_tls()));
        }
        expect(220, submission.smtp.command("STARTTLS").await)?;
        let smtp = submission.smtp.secure(&relay.host).await.map_err(insecure)?;
        submission = Submission::greet(smtp, greeting).await?;
    }

    Ok(submission)
}

impl Submission {
    /// `size` is 0 when there is no mail to follow.
    pub async fn name_sender(&mut self, from: &EmailAddress, size: usize) -> Result<(), Halt> {
        let limit = self.offer("SIZE").map(|limit| limit.parse().unwrap_or(0));
        if let Some(most) = limit.filter(|&most| most > 0 && size > most) {
            return Err(Halt::blocked(problems::too_large(size, most, "the relay")));
        }
        let declared = limit.filter(|_| size > 0).map_or(String::new(), |_| format!(" SIZE={size}"));
        let reply = self.smtp.command(&format!("MAIL FROM:<{from}>{declared}")).await.map_err(broken)?;
        match reply.code {
            530 | 535 => Err(halt(reply.behind(problems::login_refused()))),
            552 => Err(Halt::blocked(problems::refused(&reply))),
            _ if reply.is_permanent() => Err(halt(reply.behind(problems::sender_refused()))),
            _ => expect(250, Ok(reply)).map(drop),
        }
    }

    /// What a relay says from here on may be about this mail alone, so it holds up no other.
    pub async fn write(&mut self, to: &EmailAddress, message: &[u8]) -> Result<(), Halt> {
        for (command, good) in [(&*format!("RCPT TO:<{to}>"), 250..=251), ("DATA", 354..=354)] {
            let reply = self.smtp.command(command).await.map_err(broken)?;
            if reply.is_permanent() {
                return Err(Halt::blocked(problems::refused(&reply)));
            } else if !good.contains(&reply.code) {
                return Err(Halt::later(reply.behind(problems::deferred())));
            }
        }
        self.smtp.write(message).await.map_err(|error| Halt::later(problems::unreachable(error)))
    }

    pub async fn end_message(&mut self) -> io::Result<Reply> {
        self.smtp.end_message().await
    }

    pub fn is_to_sandbox(&self) -> bool {
        self.relay_name == SANDBOX_RELAY
    }

    pub async fn quit(self) {
        self.smtp.quit().await;
    }

    async fn greet(mut smtp: Smtp, greeting: &str) -> Result<Self, Halt> {
        let reply = expect(250, smtp.command(&format!("EHLO {greeting}")).await)?;
        let relay_name = reply.lines.first().cloned().unwrap_or_default();
        Ok(Self {
            smtp,
            relay_name,
            offers: reply.lines.iter().skip(1).map(|it| it.to_ascii_uppercase()).collect(),
        })
    }

    /// What follows an extension's name.
    fn offer(&self, name: &str) -> Option<&str> {
        let mut offers = self.offers.iter().map(|line| line.split_once([' ', '=']).unwrap_or((line, "")));
        offers.find(|(offered, _)| *offered == name).map(|(_, rest)| rest.trim())
    }

    /// `secret` is the password or the token.
    async fn log_in(&mut self, Login { user, proof }: &Login, secret: &str) -> Result<(), Halt> {
        let offers = |way| self.offer("AUTH").is_some_and(|ways| ways.split(' ').any(|it| it == way));
        let is_oauth = matches!(proof, LoginProof::OAuth { .. });
        let lines = if is_oauth && offers("XOAUTH2") {
            // A token is too long to go on the command's own line.
            vec![
                "AUTH XOAUTH2".to_owned(),
                STANDARD.encode(format!("user={user}\x01auth=Bearer {secret}\x01\x01")),
            ]
        } else if is_oauth {
            return Err(halt(problems::no_oauth_login()));
        } else if offers("PLAIN") {
            vec![format!("AUTH PLAIN {}", STANDARD.encode(format!("\0{user}\0{secret}")))]
        } else if offers("LOGIN") {
            vec!["AUTH LOGIN".to_owned(), STANDARD.encode(user), STANDARD.encode(secret)]
        } else {
            return Err(halt(problems::no_password_login()));
        };
        for (left, line) in lines.iter().rev().enumerate().rev() {
            let mut reply = self.smtp.command(line).await.map_err(broken)?;
            // XOAUTH2 puts a refusal as a question, and gives its code after an empty answer.
            if is_oauth && left == 0 && reply.code == 334 {
                reply = self.smtp.command("").await.map_err(broken)?;
            }
            if reply.is_permanent() {
                let problem = if is_oauth { problems::token_refused() } else { problems::login_refused() };
                return Err(halt(reply.behind(problem)));
            }
            expect(if left == 0 { 235 } else { 334 }, Ok(reply))?;
        }
        Ok(())
    }
}

fn expect(code: u16, reply: io::Result<Reply>) -> Result<Reply, Halt> {
    match reply.map_err(broken)? {
        reply if reply.code == code => Ok(reply),
        reply => Err(Halt::Unavailable(Box::new(reply.behind(problems::deferred())))),
    }
}

fn broken(cause: impl std::fmt::Display) -> Halt {
    Halt::Unavailable(Box::new(problems::unreachable(cause)))
}

fn insecure(error: io::Error) -> Halt {
    if error.kind() == io::ErrorKind::InvalidData { halt(problems::bad_tls(&error)) } else { broken(error) }
}
