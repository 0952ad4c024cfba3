//! Host names, addresses and patterns: one spelling for each, and which addresses are not the public internet.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    /// In lower case, with no final dot.
    Name(String),
    /// Never IPv4-mapped.
    Address(IpAddr),
}

impl Host {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if let Some(inner) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let address = inner.parse::<Ipv6Addr>().map_err(|_| "what is in brackets is not an IPv6 address")?;
            return Ok(Self::Address(address.to_canonical()));
        }
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        if let Ok(address) = name.parse::<IpAddr>() {
            return Ok(Self::Address(address.to_canonical()));
        }
        if !name.is_ascii() {
            return Err("write an international name in its xn-- form");
        }
        let is_label = |label: &str| {
            (1..=63).contains(&label.len()) && label.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
        };
        if name.len() > 253 || name.starts_with('-') || !name.split('.').all(is_label) {
            return Err("expected one host, as in example.com, example.com:8443 or *.example.com");
        }
        // Resolvers read 127.1, 2130706433, 0177.0.0.1 and 0x7f000001 as addresses, and do not all agree on which.
        let last = name.rsplit('.').next().unwrap_or(&name);
        if last.strip_prefix("0x").map_or_else(
            || last.bytes().all(|c| c.is_ascii_digit()),
            |digits| digits.bytes().all(|c| c.is_ascii_hexdigit()),
        ) {
            return Err(
                "write an address as four decimal numbers with no leading zeros, or use --allow-port for a port",
            );
        }
        Ok(Self::Name(name))
    }

    /// Whether this is `localhost`, a name under it, or one of its two addresses.
    pub fn is_localhost(&self) -> bool {
        match self {
            Self::Name(name) => name == "localhost" || name.ends_with(".localhost"),
            Self::Address(address) => *address == Ipv4Addr::LOCALHOST || *address == Ipv6Addr::LOCALHOST,
        }
    }

    pub fn is_loopback(&self) -> bool {
        self.is_localhost() || matches!(self, Self::Address(address) if address.is_loopback())
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => address.fmt(f),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub host: Host,
    pub port: u16,
}

impl Endpoint {
    /// Reads `HOST[:PORT]`.
    pub fn parse(text: &str, usual_port: u16) -> Result<Self, &'static str> {
        let (host, port) = split_port(text)?;
        Ok(Self { host: Host::parse(host)?, port: port.unwrap_or(usual_port) })
    }

    /// What to give `--allow-host` to allow this.
    pub fn pattern(&self) -> String {
        if WEB_PORTS.contains(&self.port) && !self.host.is_loopback() {
            self.host.to_string()
        } else {
            self.to_string()
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// What a pattern with no port allows.
const WEB_PORTS: [u16; 2] = [80, 443];

/// One entry of an allow-list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPattern {
    pub host: Host,
    pub port: Option<u16>,
    /// Matches the names beneath `host`, at any depth, and not `host` itself.
    wildcard: bool,
}

impl HostPattern {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.trim();
        if text.contains(['/', '@']) {
            return Err("give only the host and perhaps its port, with no scheme, user, path or address range");
        }
        if text == "*" {
            return Err("to allow every host, use --network observe or --network open");
        }
        let (host, port) = split_port(text)?;
        let (host, wildcard) = host.strip_prefix("*.").map_or((host, false), |rest| (rest, true));
        let host = Host::parse(host)?;
        if wildcard && matches!(host, Host::Address(_)) {
            return Err("a wildcard goes with a name, not with an address");
        }
        if port.is_none() && host.is_loopback() {
            return Err("this machine's servers are granted one at a time; add the port, as in localhost:8080");
        }
        Ok(Self { host, port, wildcard })
    }

    pub fn matches(&self, endpoint: &Endpoint) -> bool {
        let host = match (&self.host, &endpoint.host) {
            (Host::Name(parent), Host::Name(name)) if self.wildcard => {
                name.strip_suffix(parent).is_some_and(|front| front.ends_with('.'))
            }
            (listed, asked) => listed == asked,
        };
        host && self.port.map_or(WEB_PORTS.contains(&endpoint.port), |port| port == endpoint.port)
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.wildcard { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

/// Splits `HOST[:PORT]`. An IPv6 address has a port only after its brackets.
pub fn split_port(text: &str) -> Result<(&str, Option<u16>), &'static str> {
    match text.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => {
            let port = port.parse().ok().filter(|port| *port > 0).ok_or("expected a port from 1 to 65535")?;
            Ok((host, Some(port)))
        }
        _ => Ok((text, None)),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum AddressClass {
    Public,
    Loopback,
    Private,
    LinkLocal,
    Reserved,
}

impl AddressClass {
    pub fn of(address: IpAddr) -> Self {
        let six = match address.to_canonical() {
            IpAddr::V6(six) => six,
            IpAddr::V4(four) => {
                return match four.octets() {
                    [127, ..] => Self::Loopback,
                    [169, 254, ..] => Self::LinkLocal,
                    [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [100, 64..=127, ..] => Self::Private,
                    // Azure serves its virtual machines at this one public address.
                    [168, 63, 129, 16] => Self::Private,
                    [0 | 224.., ..] | [192, 0, 0 | 2, _] | [198, 18 | 19, ..] => Self::Reserved,
                    [198, 51, 100, _] | [203, 0, 113, _] => Self::Reserved,
                    _ => Self::Public,
                };
            }
        };
        match six.segments() {
            [0, 0, 0, 0, 0, 0, 0, 1] => Self::Loopback,
            // NAT64 and 6to4 lead to the IPv4 address inside.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                Self::of(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0xfe80..=0xfebf, ..] => Self::LinkLocal,
            [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..] => Self::Private,
            [0x2001, 0 | 0xdb8, ..] => Self::Reserved,
            [0x2000..=0x3fff, ..] => Self::Public,
            _ => Self::Reserved,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, endpoint: &str) -> bool {
        HostPattern::parse(pattern).unwrap().matches(&Endpoint::parse(endpoint, 443).unwrap())
    }

    #[test]
    fn a_wildcard_covers_only_what_is_beneath_its_name() {
        assert!(matches("*.a.test", "b.a.test") && matches("*.a.test", "c.b.a.test"));
        for other in ["a.test", "ba.test", "a.test.b.test"] {
            assert!(!matches("*.a.test", other), "{other}");
        }
        assert!(!matches("a.test", "b.a.test"));
    }

    #[test]
    fn no_port_means_the_web_ports() {
        assert!(matches("a.test", "a.test:80") && matches("a.test:22", "a.test:22"));
        assert!(!matches("a.test", "a.test:22") && !matches("a.test:22", "a.test"));
    }

    #[test]
    fn spellings_of_one_host_match() {
        assert!(matches(" A.Test. ", "a.test") && matches("a.test", "A.TEST.:443"));
        assert!(matches("10.0.0.1", "[::ffff:a00:1]") && matches("fd00::1", "[fd00:0::1]:443"));
    }

    #[test]
    fn ambiguous_and_malformed_hosts_are_refused() {
        let numeric = ["127.1", "2130706433", "0177.0.0.1", "0x7f000001", "127.0.0.0x1", "1.2.3.04", "[1.2.3.4]"];
        let malformed = ["", "a..test", "a.test:0", "a.test:", "a\0.test", "a.test,b.test", "[fe80::1%lo]", "é.test"];
        for text in numeric.into_iter().chain(malformed) {
            assert!(Endpoint::parse(text, 80).is_err() && HostPattern::parse(text).is_err(), "{text}");
        }
        for text in ["*", "a.*.test", "*a.test", "*.10.0.0.1", "https://a.test", "10.0.0.0/8", "localhost"] {
            assert!(HostPattern::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn addresses_are_classed_by_where_they_lead() {
        for (class, addresses) in [
            (AddressClass::Loopback, "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1"),
            (AddressClass::Private, "10.1.2.3 172.31.0.1 192.168.0.1 100.100.0.1 fd00::1 ::ffff:10.0.0.1 2002:a00:1::"),
            (AddressClass::LinkLocal, "169.254.1.1 fe80::1 ::ffff:169.254.1.1"),
            (AddressClass::Reserved, "0.0.0.0 :: ::127.0.0.1 224.0.0.1 255.255.255.255 ff02::1 64:ff9b:1::1"),
            (AddressClass::Public, "172.32.0.1 100.128.0.1 2600::1 64:ff9b::ac20:1"),
        ] {
            for address in addresses.split(' ') {
                assert_eq!(AddressClass::of(address.parse().unwrap()), class, "{address}");
            }
        }
    }
}
