//! The proxy's HTTP. The input is read both as all that a client sends and as a server's answer. No socket is opened.

#![no_main]

#[path = "../../supervisor/run/proxy/http.rs"]
mod http;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use cdir_policies::sandbox::Endpoint;
use tokio::io::{AsyncBufRead, BufReader};

use self::http::Request;

const NOT_FORWARDED: [&str; 3] = ["proxy-authorization", "proxy-connection", "upgrade"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check_request(input);
    check_response(input);
});

/// What the proxy makes of a request.
#[derive(Debug, PartialEq)]
struct Forwarded {
    /// What the allow-list judges, and the proxy dials.
    endpoint: Endpoint,
    /// For the user's own proxy. Empty for a tunnel.
    head: Vec<u8>,
    body: Vec<u8>,
    is_whole: bool,
}

fn forward(client: &mut (impl AsyncBufRead + Unpin)) -> Option<Forwarded> {
    let Request { endpoint, plain } = Request::parse(&at_once(http::read_head(client)).ok()?).ok()?;
    let head = plain.as_ref().map(|plain| plain.head(&endpoint, Some(""))).unwrap_or_default();
    let mut body = Vec::new();
    let is_whole = plain.is_none_or(|plain| at_once(http::copy_body(plain.body, client, &mut body)).is_ok());
    Some(Forwarded { endpoint, head, body, is_whole })
}

fn check_request(input: &[u8]) {
    let forwarded = forward(&mut { input });
    assert_eq!(forward(&mut BufReader::with_capacity(1, input)), forwarded, "the size of the packets mattered");
    let Some(Forwarded { endpoint, head, body, is_whole }) = &forwarded else { return };
    assert_eq!(Endpoint::parse(&endpoint.to_string(), 1).as_ref(), Ok(endpoint));
    if head.is_empty() {
        return;
    }

    let Head { start, fields } = Head::strictly(head);
    let [_, url, _] = Vec::from_iter(start.split(' '))[..] else { panic!("not three words: {start:?}") };
    let (authority, _) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    assert!(!authority.contains(['@', '\\', '#', '?', '%']), "{authority}");
    assert_eq!(Endpoint::parse(authority, 80).as_ref(), Ok(endpoint), "the next hop would dial another host");
    let values = |name: &str| Vec::from_iter(fields.iter().filter(|field| field.0 == name).map(|field| &field.1));
    assert_eq!(values("host"), [authority]);
    assert_eq!(values("connection"), ["close"]);
    assert!(values("content-length").len() + values("transfer-encoding").len() <= 1);
    assert!(NOT_FORWARDED.iter().all(|name| values(name).is_empty()));

    // The fields that the proxy adds could take a head over its own limits.
    if *is_whole && fields.len() <= 256 && head.len() <= 64 << 10 {
        let sent = [head, body, &b"next"[..]].concat();
        let mut unread = &sent[..];
        assert_eq!(forward(&mut unread), forwarded, "the next hop would read another request");
        assert_eq!(unread, b"next");
    }
}

fn check_response(input: &[u8]) {
    let Ok((status, head)) = at_once(http::read_response(&mut { input })) else { return };
    let Head { start, fields } = Head::strictly(&head);
    assert_eq!(start.split(' ').nth(1), Some(format!("{status:03}").as_str()));
    assert!(fields.iter().all(|(name, _)| name != "proxy-authenticate"));
    if fields.len() <= 256 && head.len() <= 64 << 10 {
        assert_eq!(at_once(http::read_response(&mut &head[..])).unwrap(), (status, head));
    }
}

struct Head {
    start: String,
    /// The names are in lower case.
    fields: Vec<(String, String)>,
}

impl Head {
    /// A second reader, which panics at all that two servers could read differently.
    fn strictly(head: &[u8]) -> Self {
        let head = String::from_utf8_lossy(head);
        let lines = Vec::from_iter(head.strip_suffix("\r\n\r\n").unwrap().split("\r\n"));
        assert!(lines.iter().all(|line| !line.contains(['\r', '\n', '\0'])), "{head:?}");
        let field = |line: &&str| {
            let (name, value) = line.split_once(": ").unwrap();
            assert!(!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b':'), "{name:?}");
            (name.to_ascii_lowercase(), value.into())
        };
        Self { start: lines[0].into(), fields: lines[1..].iter().map(field).collect() }
    }
}

fn at_once<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => panic!("bytes in memory never make a reader wait"),
    }
}
