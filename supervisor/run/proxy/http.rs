//! Reads and rewrites HTTP/1 messages. Heads are rebuilt from what was parsed, so that the next hop reads what we did.

use std::io;

use cdir_policies::sandbox::Endpoint;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

const MAX_HEAD: u64 = 64 << 10;
const MAX_HEADERS: usize = 256;
/// These speak to one hop only.
const HOP_HEADERS: [&str; 7] =
    ["connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te", "upgrade"];

pub struct Request {
    pub endpoint: Endpoint,
    /// `None` for `CONNECT`.
    pub plain: Option<Plain>,
}

pub struct Plain {
    method: String,
    path: String,
    version: u8,
    headers: Vec<u8>,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    Bytes(u64),
    Chunked,
}

pub async fn read_head(from: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    let mut from = from.take(MAX_HEAD);
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if from.read_until(b'\n', &mut head).await? == 0 {
            let why = if from.limit() == 0 { "the headers are over 64 KiB" } else { "the headers were cut off" };
            return Err(io::Error::other(why));
        }
    }
    Ok(head)
}

impl Request {
    pub fn parse(head: &[u8]) -> Result<Self, &'static str> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let complete = request.parse(head).is_ok_and(|status| status.is_complete());
        let (true, Some(method), Some(target), Some(version)) =
            (complete, request.method, request.path, request.version)
        else {
            return Err("that is not an HTTP/1 request with at most 256 headers");
        };
        if method == "CONNECT" {
            return Ok(Self { endpoint: Endpoint::parse(target, 443)?, plain: None });
        }
        if ["TRACE", "CONNECT"].iter().any(|special| method.eq_ignore_ascii_case(special)) {
            // The answer to TRACE repeats the request, with the credentials for the user's proxy.
            return Err("that method is not forwarded");
        }
        let (_, rest) = target
            .split_once("://")
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("http"))
            .ok_or("expected CONNECT, or a whole http:// URL")?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let endpoint = Endpoint::parse(authority.rsplit('@').next().unwrap_or(authority), 80)?;
        let plain = Plain {
            method: method.into(),
            path: if path.starts_with('/') { path.into() } else { format!("/{path}") },
            version,
            headers: forwarded(request.headers, &["host", "content-length", "transfer-encoding"]),
            body: body_of(request.headers, version)?,
        };
        Ok(Self { endpoint, plain: Some(plain) })
    }
}

impl Plain {
    /// The head to send on. For another proxy, pass the header lines that it needs.
    pub fn head(&self, endpoint: &Endpoint, for_proxy: Option<&str>) -> Vec<u8> {
        let Self { method, path, version, .. } = self;
        let host = if endpoint.port == 80 { endpoint.host.to_string() } else { endpoint.to_string() };
        let origin = if for_proxy.is_some() { format!("http://{host}") } else { String::new() };
        let framing = match self.body {
            Body::Bytes(0) if ["GET", "HEAD"].contains(&method.as_str()) => String::new(),
            Body::Bytes(length) => format!("Content-Length: {length}\r\n"),
            Body::Chunked => "Transfer-Encoding: chunked\r\n".into(),
        };
        let start = format!("{method} {origin}{path} HTTP/1.{version}\r\nHost: {host}\r\n{framing}");
        [start.as_bytes(), for_proxy.unwrap_or_default().as_bytes(), &self.headers].concat()
    }
}

fn body_of(headers: &[httparse::Header], version: u8) -> Result<Body, &'static str> {
    let values = |name: &str| -> Vec<&[u8]> {
        headers.iter().filter(|header| header.name.eq_ignore_ascii_case(name)).map(|header| header.value).collect()
    };
    match (&values("content-length")[..], &values("transfer-encoding")[..]) {
        ([], []) => Some(Body::Bytes(0)),
        ([length], []) => str::from_utf8(length).ok().and_then(|length| length.parse().ok()).map(Body::Bytes),
        ([], [coding]) if version == 1 && coding.eq_ignore_ascii_case(b"chunked") => Some(Body::Chunked),
        _ => None,
    }
    .ok_or("the length of the request's body is ambiguous")
}

/// The end of a head: the headers that go on, and word that the connection serves no other request.
fn forwarded(headers: &[httparse::Header], without: &[&str]) -> Vec<u8> {
    let kept = headers
        .iter()
        .filter(|header| !HOP_HEADERS.iter().chain(without).any(|name| header.name.eq_ignore_ascii_case(name)));
    let lines = kept.flat_map(|header| [header.name.as_bytes(), b": ", header.value, b"\r\n"]);
    lines.chain([&b"Connection: close\r\n\r\n"[..]]).flatten().copied().collect()
}

/// A response's status, and its head as the client should get it.
pub async fn read_response(from: &mut (impl AsyncBufRead + Unpin)) -> io::Result<(u16, Vec<u8>)> {
    let head = read_head(from).await?;
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut response = httparse::Response::new(&mut headers);
    let complete = response.parse(&head).map_err(io::Error::other)?.is_complete();
    let (true, Some(version), Some(status @ 100..)) = (complete, response.version, response.code) else {
        return Err(io::Error::other("the answer is not HTTP"));
    };
    let start = format!("HTTP/1.{version} {status} {}\r\n", response.reason.unwrap_or_default());
    let rest = if status < 200 { b"\r\n".into() } else { forwarded(response.headers, &[]) };
    Ok((status, [start.into_bytes(), rest].concat()))
}

/// Copies one request's body, and not a byte of what follows it.
pub async fn copy_body(
    body: Body,
    from: &mut (impl AsyncBufRead + Unpin),
    to: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    let malformed = || io::Error::other("the request's body is malformed");
    if let Body::Bytes(length) = body {
        let copied = tokio::io::copy_buf(&mut from.take(length), to).await?;
        return if copied == length { Ok(()) } else { Err(malformed()) };
    }
    loop {
        let mut line = Vec::new();
        from.take(MAX_HEAD).read_until(b'\n', &mut line).await?;
        let Ok(httparse::Status::Complete((_, size))) = httparse::parse_chunk_size(&line) else {
            return Err(malformed());
        };
        to.write_all(format!("{size:x}\r\n").as_bytes()).await?;
        if size == 0 {
            // Trailers are dropped. Left unread, the last line would have the connection reset when it closes.
            to.write_all(b"\r\n").await?;
            return from.take(MAX_HEAD).read_until(b'\n', &mut line).await.map(drop);
        }
        tokio::io::copy_buf(&mut from.take(size), to).await?;
        if from.read_u16().await?.to_be_bytes() != *b"\r\n" {
            return Err(malformed());
        }
        to.write_all(b"\r\n").await?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_url_alone_names_the_host() {
        let head = b"GET http://b.test@A.test?q HTTP/1.1\r\nHost: b.test\r\nUpgrade: h2c\r\nAccept: x\r\n\r\n";
        let Request { endpoint, plain } = Request::parse(head).unwrap();
        let sent = String::from_utf8(plain.unwrap().head(&endpoint, None)).unwrap();
        assert_eq!(sent, "GET /?q HTTP/1.1\r\nHost: a.test\r\nAccept: x\r\nConnection: close\r\n\r\n");
    }

    #[test]
    fn requests_that_two_readers_could_read_differently_are_refused() {
        for head in [
            "POST http://a.test/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked",
            "POST http://a.test/ HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2",
            "POST http://a.test/ HTTP/1.1\r\nTransfer-Encoding: gzip, chunked",
            "POST http://a.test/ HTTP/1.0\r\nTransfer-Encoding: chunked",
            "GET http://a.test/ HTTP/1.1\r\nA: b\r\n Host: b.test",
            "GET http://b.test#.a.test/ HTTP/1.1",
            "GET / HTTP/1.1\r\nHost: a.test",
            "TRACE http://a.test/ HTTP/1.1",
        ] {
            assert!(Request::parse(format!("{head}\r\n\r\n").as_bytes()).is_err(), "{head}");
        }
    }

    #[test]
    fn a_status_below_100_is_no_answer() {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let read = |status| runtime.block_on(read_response(&mut format!("HTTP/1.1 {status} OK\r\n\r\n").as_bytes()));
        assert_eq!(read("100").unwrap(), (100, b"HTTP/1.1 100 OK\r\n\r\n".into()));
        assert_eq!(read("099").unwrap_err().to_string(), "the answer is not HTTP");
    }
}
