//! Which addresses may be called. An address that someone else chose, such as a webhook's or one
//! from a directory, must not lead into the operator's own network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::{
    Url,
    dns::{Addrs, Name, Resolve, Resolving},
};

pub(crate) const PRIVATE: &str = "it is private or local";

/// Which hosts may be called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AddressPolicy {
    Anywhere,
    /// This machine alone, as the sandbox promises.
    Loopback,
    /// Public hosts alone, for addresses that a stranger chose.
    Public,
}

/// Whether the host is a literal IP address that is not public. Such a host is never resolved,
/// so the resolver does not see it.
pub fn names_private_address(url: &Url) -> bool {
    // Parsing has turned the other ways to write an address, such as 0x7f.1, into this one.
    let literal = url.host_str().and_then(|host| host.trim_matches(['[', ']']).parse().ok());
    literal.is_some_and(|address| !is_public(address))
}

/// Gives public addresses only. The check is made here so that the address which was approved is
/// the one that is connected to, whatever the name resolves to a moment later.
pub(crate) struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let public = resolve(name.as_str(), is_public).await?;
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Those of a host's addresses that are allowed, with port 0. It is an error if there is none.
pub(crate) async fn resolve(host: &str, is_allowed: fn(IpAddr) -> bool) -> Result<Vec<SocketAddr>, BoxError> {
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), 0)).await?;
    let allowed: Vec<_> = found.filter(|address| is_allowed(address.ip())).collect();
    if allowed.is_empty() { Err(PRIVATE.into()) } else { Ok(allowed) }
}

pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let reserved = matches!(
        address.octets(),
        // "This network", multicast and up, carriers' NAT, protocol assignments, benchmarking.
        [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    !(reserved
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64, which is how a host with IPv6 alone reaches IPv4.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32)),
        // Teredo and other protocol assignments, documentation, 6to4.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] | [0x2002, ..] => false,
        // Global unicast alone, which leaves out mapped, loopback, link-local and unique local.
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let refused = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.9.9.9 169.254.0.1
            172.16.0.1 172.31.255.255 192.0.0.1 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255
            :: ::1 ::ffff:127.0.0.1 ::ffff:11.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1 2001:db8::1
            2002:7f00:1:: fc00::1 fd00::1 fe80::1 fec0::1 ff02::1";
        let public = "11.0.0.1 100.63.255.255 100.128.0.0 172.15.0.1 172.32.0.1 223.255.255.1
            64:ff9b::11.0.0.1 2001:200::1 2a00::1";
        for (list, expected) in [(refused, false), (public, true)] {
            for address in list.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
