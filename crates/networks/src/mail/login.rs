//! How a seller logs in to its relay, and the tokens of those who do so by OAuth.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use jiff::Timestamp;
use kwit_core::{Secret, Sha256, connector::Halt};

use super::{halt, problems};
use crate::{
    Transport,
    oauth::{self, OAuthClient, Style, Token},
    transport::{Failure, Reply},
};

pub struct Login {
    pub user: String,
    pub proof: LoginProof,
}

pub enum LoginProof {
    Password(Secret<String>),
    OAuth { token_url: String, client: OAuthClient },
}

impl Login {
    /// Differs with every part of it, so that nobody gets another's connection or token.
    pub fn fingerprint(&self) -> Sha256 {
        let proof = match &self.proof {
            LoginProof::Password(password) => format!("{:?}", password.expose()),
            LoginProof::OAuth { token_url, client: OAuthClient { id, secret, scope } } => {
                format!("{:?}", (token_url, id, secret.expose(), scope))
            }
        };
        Sha256::of(format!("{:?} {proof}", self.user).as_bytes())
    }
}

type Slot = Arc<tokio::sync::Mutex<Option<Token>>>;

/// They live in memory only, since a new one costs one call.
pub struct Tokens {
    /// A credential names the address, so this keeps to the same hosts as the relays do.
    transport: Transport,
    kept: Mutex<BTreeMap<Sha256, Slot>>,
}

impl Tokens {
    pub fn new(transport: Transport) -> Self {
        Self { transport, kept: Mutex::default() }
    }

    /// What is shown to the relay: the password, or a token.
    pub async fn secret_for(&self, login: &Login, now: Timestamp) -> Result<Secret<String>, Halt> {
        let (url, client) = match &login.proof {
            LoginProof::Password(password) => return Ok(password.clone()),
            LoginProof::OAuth { token_url, client } => (token_url, client),
        };
        let slot = self.slot(login, now);
        let mut kept = slot.lock().await;
        if let Some(token) = kept.as_ref().filter(|it| now < it.renew_at) {
            return Ok(token.value.clone());
        }
        let request = client.request(url, Style::Form).map_err(|error| broken(error.to_string()))?;
        // A person typed the address, so a 404 is a mistake and no outage.
        let read =
            |it: &Reply| oauth::read(it, now).or((it.status() == 404).then(|| Err("HTTP 404".to_owned())));
        let answer = self.transport.follow("smtp.token", now, request, read).await;
        let answer = answer.map_err(|failure| match failure {
            Failure::Halted(halt) => halt,
            Failure::Unreachable(cause) | Failure::Unclear(cause) => broken(cause.message),
        })?;
        Ok(kept.insert(answer.map_err(|word| halt(problems::client_refused(word)))?).value.clone())
    }

    /// Says whether there was a token to forget.
    pub fn forget(&self, login: &Login) -> bool {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner).remove(&login.fingerprint()).is_some()
    }

    fn slot(&self, login: &Login, now: Timestamp) -> Slot {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let is_spent =
            |slot: &Slot| slot.try_lock().is_ok_and(|it| it.as_ref().is_none_or(|it| it.renew_at <= now));
        kept.retain(|_, slot| Arc::strong_count(slot) > 1 || !is_spent(slot));
        kept.entry(login.fingerprint()).or_default().clone()
    }
}

fn broken(cause: String) -> Halt {
    Halt::Unavailable(Box::new(problems::no_token(&cause)))
}
