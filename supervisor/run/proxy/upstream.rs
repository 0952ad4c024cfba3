//! The user's own proxy, as their variables name it.

use std::net::IpAddr;

use anyhow::{Result, anyhow};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cdir_policies::sandbox::{Endpoint, Host, split_port};
use percent_encoding::percent_decode_str;

/// Not `Debug`, since it holds a password.
#[derive(Clone)]
pub struct Upstream {
    pub endpoint: Endpoint,
    /// The header line with the credentials, or nothing.
    pub authorization: String,
}

#[derive(Clone, Default)]
pub struct Upstreams {
    plain: Option<Upstream>,
    tunnel: Option<Upstream>,
    no_proxy: String,
}

impl Upstreams {
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let first = |names: &[&'static str]| {
            names.iter().find_map(|name| Some((*name, variable(name).filter(|value| !value.trim().is_empty())?)))
        };
        let proxy = |lower, upper| {
            // The value stays out of the error.
            let parse = |(name, url): (&str, String)| {
                Upstream::parse(url.trim()).map_err(|cause| anyhow!("cannot use the proxy in {name}: {cause}"))
            };
            first(&[lower, upper, "all_proxy", "ALL_PROXY"]).map(parse).transpose()
        };
        let tunnel = proxy("https_proxy", "HTTPS_PROXY")?;
        Ok(Self {
            plain: proxy("http_proxy", "HTTP_PROXY")?,
            tunnel,
            no_proxy: first(&["no_proxy", "NO_PROXY"]).map(|(_, list)| list).unwrap_or_default(),
        })
    }

    /// `None` means directly.
    pub fn route(&self, endpoint: &Endpoint, tunnel: bool) -> Option<&Upstream> {
        // Node tunnels plain HTTP too.
        let upstream = if tunnel && endpoint.port != 80 { &self.tunnel } else { &self.plain };
        let direct = endpoint.host.is_loopback() || self.no_proxy.split([',', ' ']).any(|rule| exempts(rule, endpoint));
        if direct { None } else { upstream.as_ref() }
    }
}

impl Upstream {
    fn parse(url: &str) -> Result<Self, &'static str> {
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
        if !scheme.eq_ignore_ascii_case("http") {
            return Err("cdir can chain only to an http:// proxy; name one, unset the variable, or use --network open");
        }
        let (user, place) = rest.rsplit_once('@').map_or((None, rest), |(user, place)| (Some(user), place));
        let authorization = user.map(|user| {
            let mut pair: Vec<u8> = percent_decode_str(user).collect();
            pair.extend((!user.contains(':')).then_some(b':'));
            format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(pair))
        });
        let endpoint = Endpoint::parse(place.split('/').next().unwrap_or(place), 80)?;
        Ok(Self { endpoint, authorization: authorization.unwrap_or_default() })
    }
}

/// One entry of `NO_PROXY`: `*`, an address range, or a host with all beneath it and perhaps a port.
fn exempts(rule: &str, endpoint: &Endpoint) -> bool {
    if let (Some((network, bits)), Host::Address(address)) = (rule.split_once('/'), &endpoint.host) {
        let shared = match (network.parse(), address) {
            (Ok(IpAddr::V4(network)), IpAddr::V4(address)) => (network.to_bits() ^ address.to_bits()).leading_zeros(),
            (Ok(IpAddr::V6(network)), IpAddr::V6(address)) => (network.to_bits() ^ address.to_bits()).leading_zeros(),
            _ => return false,
        };
        return bits.parse().is_ok_and(|bits| shared >= bits);
    }
    let Ok((host, port)) = split_port(rule) else { return false };
    let covered = match (Host::parse(host.trim_start_matches(['*', '.'])), &endpoint.host) {
        (Ok(Host::Name(parent)), Host::Name(name)) => *name == parent || name.ends_with(&format!(".{parent}")),
        (Ok(listed), asked) => listed == *asked,
        (Err(_), _) => host == "*",
    };
    covered && port.is_none_or(|port| port == endpoint.port)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_covers_names_beneath_ports_and_ranges() {
        let exempt = |rule, endpoint| exempts(rule, &Endpoint::parse(endpoint, 443).unwrap());
        for rule in ["*", "a.test", ".a.test", "*.A.test", "b.a.test:443"] {
            assert!(exempt(rule, "b.a.test"), "{rule}");
        }
        for rule in ["", "a.test", "ba.test:80", "10.0.0.0/8"] {
            assert!(!exempt(rule, "ba.test"), "{rule}");
        }
        assert!(
            exempt("10.0.0.0/8", "10.1.2.3") && !exempt("10.0.0.0/16", "10.1.2.3") && exempt("fd00::/8", "fd00::1")
        );
    }

    #[test]
    fn a_proxy_that_cannot_be_used_is_an_error_without_its_password() {
        let error = Upstreams::from_variables(|name| (name == "ALL_PROXY").then(|| "socks5://me:hush@a.test".into()));
        let error = error.err().unwrap().to_string();
        assert!(error.contains("ALL_PROXY") && !error.contains("hush"), "{error}");
    }
}
