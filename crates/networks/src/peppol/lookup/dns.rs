//! The ways to a name server. Each carries the same messages, so a sandbox or a simulation stands
//! in through the [`Wire`](crate::Wire), as it does for any network.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use http::{Request, header};
use jiff::Timestamp;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpStream, UdpSocket},
};

use super::sml;
use crate::{
    Transport,
    transport::{Failure, Reply},
};

const PORT: u16 = 53;
const MEDIA_TYPE: &str = "application/dns-message";
const PATIENCE: Duration = Duration::from_secs(3);
const TRIES: usize = 3;

/// Who is asked for the SML's records.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NameServer {
    /// Those in `/etc/resolv.conf`.
    System,
    At(SocketAddr),
    /// The address of one that speaks DNS over HTTPS.
    Http(String),
}

impl NameServer {
    pub fn at(text: &str) -> Option<Self> {
        text.parse().or_else(|_| text.parse().map(|ip: IpAddr| (ip, PORT).into())).ok().map(Self::At)
    }

    /// The address of the SMP for `name`. The error is its cause, and never means that there is none.
    pub(super) async fn smp(
        &self,
        name: &str,
        transport: &Transport,
        now: Timestamp,
    ) -> Result<Option<String>, String> {
        let query = sml::query(name)?;
        let servers = match self {
            Self::Http(url) => return sml::read(&query, &over_http(url, &query, transport, now).await?),
            Self::At(server) => vec![*server],
            Self::System => listed(&tokio::fs::read_to_string("/etc/resolv.conf").await.unwrap_or_default()),
        };
        let mut answer = Err("/etc/resolv.conf names no name server; set `peppol.dns`".to_owned());
        for &server in servers.iter().cycle().take(TRIES) {
            answer = match tokio::time::timeout(PATIENCE, exchange(server, &query)).await {
                Ok(Ok(reply)) => sml::read(&query, &reply),
                Ok(Err(error)) => Err(error.to_string()),
                Err(_) => Err("the name server did not answer".to_owned()),
            };
            if answer.is_ok() {
                break;
            }
        }
        answer
    }
}

fn listed(resolv_conf: &str) -> Vec<SocketAddr> {
    let server = |line: &str| {
        let address = line.strip_prefix("nameserver")?.split_whitespace().next()?;
        Some(SocketAddr::new(address.parse().ok()?, PORT))
    };
    resolv_conf.lines().filter_map(server).collect()
}

async fn over_http(
    url: &str,
    query: &[u8],
    transport: &Transport,
    now: Timestamp,
) -> Result<Vec<u8>, String> {
    let request =
        Request::post(url).header(header::CONTENT_TYPE, MEDIA_TYPE).header(header::ACCEPT, MEDIA_TYPE);
    let request = request.body(query.to_vec().into()).map_err(|error| error.to_string())?;
    let read = |reply: &Reply| reply.status().is_success().then(|| reply.body().to_vec());
    transport.follow("peppol_dns", now, request, read).await.map_err(|failure| match failure {
        Failure::Unreachable(_) => "the name server cannot be reached".to_owned(),
        _ => "the name server did not answer".to_owned(),
    })
}

async fn exchange(server: SocketAddr, query: &[u8]) -> io::Result<Vec<u8>> {
    let any: IpAddr =
        if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).await?;
    socket.connect(server).await?;
    socket.send(query).await?;
    let mut reply = vec![0; 4096];
    let length = loop {
        let length = socket.recv(&mut reply).await?;
        if length > 2 && reply[..2] == query[..2] {
            break length;
        }
    };
    reply.truncate(length);
    let is_truncated = reply[2] & 0b10 != 0;
    if is_truncated { over_tcp(server, query).await } else { Ok(reply) }
}

async fn over_tcp(server: SocketAddr, query: &[u8]) -> io::Result<Vec<u8>> {
    let mut stream = TcpStream::connect(server).await?;
    stream.write_all(&[&(query.len() as u16).to_be_bytes(), query].concat()).await?;
    let mut reply = vec![0; stream.read_u16().await?.into()];
    stream.read_exact(&mut reply).await?;
    Ok(reply)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_systems_servers_are_read_in_order() {
        let file = "# nameserver 127.0.0.9\nsearch example\nnameserver\t127.0.0.53 # stub\nnameserver ::1\n";
        assert_eq!(listed(file), ["127.0.0.53:53", "[::1]:53"].map(|it| it.parse().unwrap()));
    }
}
