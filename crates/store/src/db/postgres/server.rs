//! Connecting to the server, and remembering for all of a store's connections that it has stopped answering.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::BoxFuture};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio_postgres::{
    Client, Config, NoTls,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

/// For each host of the URL, unless it has a `connect_timeout`.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// Once the server has been silent, every transaction fails at once for this long. That empties the
/// queue, so no request waits through several timeouts.
const REST: Duration = Duration::from_secs(1);

pub(super) const APPLICATION: &str = "kwit";

pub(crate) struct Server {
    config: Config,
    tls: Option<MakeRustlsConnect>,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    /// Connections that were opened before this are no longer used.
    last_stall: Option<Instant>,
    /// Set while the server is silent. One connection at a time then tries it.
    next_try: Option<Instant>,
    last_answer: Option<Instant>,
}

/// Has to be polled for as long as its client is in use.
pub(super) type Socket = BoxFuture<'static, ()>;

impl Server {
    pub fn new(url: &str) -> Result<Self> {
        let mut config: Config = url.parse()?;
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        config.application_name(APPLICATION);
        let tls =
            (config.get_ssl_mode() == SslMode::Require).then(rustls::ClientConfig::with_platform_verifier);
        let tls = tls.transpose().map_err(|error| Error::Database(error.to_string()))?;
        Ok(Self { config, tls: tls.map(MakeRustlsConnect::new), health: Mutex::default() })
    }

    /// The server and database of a URL, without its password.
    pub fn name(url: &str) -> String {
        let Ok(config) = url.parse::<Config>() else { return "postgres://".to_owned() };
        let host = match config.get_hosts().first() {
            Some(Host::Tcp(host)) => host.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => String::new(),
        };
        let port = config.get_ports().first().map(|port| format!(":{port}")).unwrap_or_default();
        format!("postgres://{host}{port}/{}", config.get_dbname().unwrap_or_default())
    }

    pub(super) async fn connect(&self) -> Result<(Client, Socket), tokio_postgres::Error> {
        Ok(match self.tls.clone() {
            Some(tls) => self.config.connect(tls).await.map(|(client, it)| (client, it.map(drop).boxed()))?,
            None => self.config.connect(NoTls).await.map(|(client, it)| (client, it.map(drop).boxed()))?,
        })
    }

    /// How long a new connection may take to answer its first statement.
    pub(super) fn connect_limit(&self) -> Duration {
        let hosts = self.config.get_hosts().len().max(1).try_into().unwrap_or(u32::MAX);
        self.config.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT).saturating_mul(hosts)
    }

    /// Fails while the server is silent, unless it is the caller's turn to try.
    pub(super) fn may_connect(&self) -> Result<()> {
        let (now, mut health) = (Instant::now(), self.health());
        match health.next_try {
            Some(at) if now < at => return Err(no_answer()),
            Some(_) => health.next_try = now.checked_add(self.connect_limit().saturating_add(REST)),
            None => {}
        }
        Ok(())
    }

    /// A refusal is an answer too, and costs nobody a wait.
    pub(super) fn note_answer(&self) {
        let mut health = self.health();
        (health.next_try, health.last_answer) = (None, Some(Instant::now()));
    }

    /// A connection that was tried at `tried_at` has had no answer. That is old news if the server has
    /// answered another one since.
    pub(super) fn note_silence(&self, tried_at: Instant) -> Error {
        let (now, mut health) = (Instant::now(), self.health());
        health.last_stall = Some(now);
        if health.last_answer < Some(tried_at) {
            health.next_try = health.next_try.max(Some(now + REST));
        }
        no_answer()
    }

    /// What has stalled one connection has most likely stalled them all, and each would take seconds to find out.
    pub(super) fn note_stalled_connection(&self) {
        self.health().last_stall = Some(Instant::now());
    }

    pub(super) fn has_stalled_since(&self, opened_at: Instant) -> bool {
        self.health().last_stall.is_some_and(|at| at > opened_at)
    }

    fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn no_answer() -> Error {
    Error::Database("the server did not answer".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silence_from_before_the_last_answer_refuses_nobody() {
        let server = Server::new("postgres://127.0.0.1/none").unwrap();
        let during_the_hang = Instant::now();
        server.note_answer();
        server.note_silence(during_the_hang);
        assert!(server.may_connect().is_ok());

        server.note_silence(Instant::now() + Duration::from_millis(1));
        assert!(server.health().next_try.is_some());
    }
}
