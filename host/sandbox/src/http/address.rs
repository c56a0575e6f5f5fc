//! Keeps connections away from private, loopback and link-local addresses.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;

use super::Pending;

/// The ranges that no public server is in. For IPv6 that is also everything outside `2000::/3`.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
                  192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 \
                  224.0.0.0/3 ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 3fff::/20";
    ranges.split_whitespace().map(|range| range.parse().expect("a valid range")).collect()
});

/// Looks up a host name.
pub trait Resolver: Send + Sync {
    /// Every address of `host`.
    fn resolve<'a>(&'a self, host: &'a str) -> Pending<'a, io::Result<Vec<IpAddr>>>;
}

/// The operating system's resolver.
pub struct SystemResolver;

impl Resolver for SystemResolver {
    fn resolve<'a>(&'a self, host: &'a str) -> Pending<'a, io::Result<Vec<IpAddr>>> {
        Box::pin(
            async move { Ok(tokio::net::lookup_host((host, 0)).await?.map(|found| found.ip()).collect()) },
        )
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{host} is a private, loopback or link-local address; to allow it, set network.allow_private = true")]
pub struct Private {
    host: String,
}

/// The client connects to the very addresses that this passes, so a name cannot change in between.
#[derive(Clone)]
pub struct Guard {
    pub resolver: Arc<dyn Resolver>,
    pub allow_private: bool,
    /// The operator chose the proxy, so it may be private.
    pub proxy_host: Option<String>,
}

impl Guard {
    pub fn filter(&self, host: &str, mut addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>, Private> {
        let found = addresses.len();
        addresses.retain(|address| self.allow_private || is_public(*address));
        if addresses.is_empty() && found > 0 { Err(Private { host: host.into() }) } else { Ok(addresses) }
    }
}

impl reqwest::dns::Resolve for Guard {
    fn resolve(&self, name: reqwest::dns::Name) -> reqwest::dns::Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let host = name.as_str();
            let mut addresses = guard.resolver.resolve(host).await?;
            if guard.proxy_host.as_deref() != Some(host) {
                addresses = guard.filter(host, addresses)?;
            }
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0)))
                as reqwest::dns::Addrs)
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    let address = match address {
        IpAddr::V6(v6) => embedded_v4(v6).map_or(address, IpAddr::V4),
        IpAddr::V4(_) => address,
    };
    !NOT_PUBLIC.iter().any(|range| range.contains(&address))
}

/// The IPv4 address that a mapped, NAT64 or 6to4 address leads to.
fn embedded_v4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_pass_in_any_form() {
        let public = |address: &str| is_public(address.parse().unwrap());
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.31.255.255 192.168.0.1 255.255.255.255 \
                       :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::";
        for address in private.split_whitespace() {
            assert!(!public(address), "{address}");
        }
        for address in ["172.32.0.1", "100.128.0.1", "2600::1", "::ffff:172.32.0.1", "64:ff9b::172.32.0.1"] {
            assert!(public(address), "{address}");
        }
    }

    #[test]
    fn a_mixed_answer_loses_its_private_addresses() {
        let guard = Guard { resolver: Arc::new(SystemResolver), allow_private: false, proxy_host: None };
        let (private, public) = ("10.0.0.1".parse().unwrap(), "172.32.0.1".parse().unwrap());
        assert_eq!(guard.filter("a", vec![private, public]).unwrap(), [public]);
        assert!(guard.filter("a", vec![private]).is_err());
    }
}
