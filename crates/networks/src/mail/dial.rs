//! The connection to a relay or a mailbox. Its host may come from a client, so it is outside input.

use std::{io, net::IpAddr, sync::Arc};

use async_trait::async_trait;
use kwit_outbound::AddressPolicy;
use rustls::pki_types::ServerName;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, lookup_host},
    time::{Duration, timeout},
};
use tokio_rustls::TlsConnector;

/// For each of a host's addresses, so that a dead one leaves time for the next.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A way to reach a mail server: real TCP, or a simulation's.
#[async_trait]
pub trait Dial: Send + Sync {
    /// With `in_clear`, no TLS will follow, which is allowed on this machine alone.
    async fn dial(&self, host: &str, port: u16, in_clear: bool) -> Result<Box<dyn MailStream>, DialError>;
}

pub trait MailStream: AsyncRead + AsyncWrite + Send + Sync + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> MailStream for T {}

/// Why there is no connection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DialError {
    /// Kwit may not call that host. The text is for the user.
    Forbidden(&'static str),
    Unreachable(String),
}

/// Starts TLS on the line. An error of the kind `InvalidData` is about the name, the certificate or the protocol.
pub async fn secure(line: Box<dyn MailStream>, host: &str) -> io::Result<Box<dyn MailStream>> {
    let name =
        ServerName::try_from(host.to_owned()).map_err(|it| io::Error::new(io::ErrorKind::InvalidData, it))?;
    let config = kwit_outbound::tls_config().map_err(|it| io::Error::new(io::ErrorKind::InvalidData, it))?;
    Ok(Box::new(TlsConnector::from(Arc::new(config)).connect(name, line).await?))
}

/// Real TCP.
pub struct TcpDial {
    pub address_policy: AddressPolicy,
    pub allow_private: bool,
}

impl TcpDial {
    /// Says where a relay would have to be on this machine, and why.
    fn keeps_local(&self, in_clear: bool) -> Option<&'static str> {
        match self.address_policy {
            AddressPolicy::Loopback => Some("The sandbox contacts no mail server outside this machine."),
            _ => in_clear.then_some("TLS may be `off` only for a mail server on this machine."),
        }
    }

    fn objection(&self, address: IpAddr, in_clear: bool) -> Option<&'static str> {
        let private = "The mail server's address is private or local, and `xrechnung.allow_private` is off.";
        let local = self.keeps_local(in_clear).filter(|_| !address.is_loopback());
        local.or((!self.allow_private && !kwit_outbound::is_public(address)).then_some(private))
    }
}

#[async_trait]
impl Dial for TcpDial {
    async fn dial(&self, host: &str, port: u16, in_clear: bool) -> Result<Box<dyn MailStream>, DialError> {
        let is_name = host != "localhost" && host.parse::<IpAddr>().is_err();
        if let Some(objection) = self.keeps_local(in_clear).filter(|_| is_name) {
            return Err(DialError::Forbidden(objection));
        }
        let failed = |error: io::Error| DialError::Unreachable(error.to_string());
        let mut failure = None;
        // The address that is approved is the one that is connected to.
        for address in lookup_host((host, port)).await.map_err(failed)? {
            if let Some(objection) = self.objection(address.ip(), in_clear) {
                failure.get_or_insert(DialError::Forbidden(objection));
                continue;
            }
            let connected = timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await;
            match connected.unwrap_or_else(|late| Err(late.into())) {
                Ok(stream) => {
                    return stream.set_nodelay(true).map(|()| Box::new(stream) as _).map_err(failed);
                }
                Err(error) => failure = Some(failed(error)),
            }
        }
        Err(failure.unwrap_or(DialError::Unreachable("its name has no address".to_owned())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clear_text_and_the_sandbox_stay_on_this_machine_and_private_relays_need_a_setting() {
        let allowed = |address_policy, allow_private, in_clear| {
            let dial = TcpDial { address_policy, allow_private };
            ["127.0.0.1", "10.0.0.1", "11.0.0.1"]
                .map(|it| dial.objection(it.parse().unwrap(), in_clear).is_none())
        };
        assert_eq!(allowed(AddressPolicy::Anywhere, false, false), [false, false, true]);
        assert_eq!(allowed(AddressPolicy::Anywhere, false, true), [false, false, false]);
        assert_eq!(allowed(AddressPolicy::Anywhere, true, false), [true, true, true]);
        assert_eq!(allowed(AddressPolicy::Anywhere, true, true), [true, false, false]);
        assert_eq!(allowed(AddressPolicy::Loopback, true, false), [true, false, false]);
    }
}
