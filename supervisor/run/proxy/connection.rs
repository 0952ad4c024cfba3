//! Serves one connection: one tunnel, or one plain request. Nothing after that request is passed on.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use cdir_policies::sandbox::{Endpoint, Host, Refusal};
use tokio::io::{AsyncWriteExt, BufReader, copy_bidirectional, copy_buf, sink};
use tokio::net::{TcpStream, lookup_host};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::Shared;
use super::http::{self, Body, Request};
use super::upstream::Upstream;

/// For a request's head, and for reaching its host. An open connection has no limit: a model may think for long.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long one address has before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 16;

type Stream = BufReader<TcpStream>;

enum Failure {
    Refused(Refusal),
    Unreachable(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(error)
    }
}

pub async fn serve(client: TcpStream, shared: &Shared) -> io::Result<()> {
    client.set_nodelay(true)?;
    let mut client = BufReader::new(client);
    let head = timeout(PATIENCE, http::read_head(&mut client)).await?;
    let Request { endpoint, plain } = match head.and_then(|head| Request::parse(&head).map_err(io::Error::other)) {
        Ok(request) => request,
        Err(error) => return decline(client, "400 Bad Request", &error.to_string()).await,
    };
    let upstream = shared.upstreams.route(&endpoint, plain.is_none());
    let opened = timeout(PATIENCE, open(shared, &endpoint, upstream, plain.is_none())).await;
    let mut server = match opened.unwrap_or_else(|late| Err(Failure::Unreachable(late.into()))) {
        Ok(server) => server,
        Err(Failure::Refused(refusal)) => {
            let Refusal { reason, allow } = &refusal;
            let text = format!("the sandbox refused {endpoint}, as {reason}; its owner can allow it with {allow}");
            shared.record.lock().refused(&endpoint, refusal);
            return decline(client, "403 Forbidden", &text).await;
        }
        Err(Failure::Unreachable(error)) => {
            return decline(client, "502 Bad Gateway", &format!("cannot reach {endpoint}: {error}")).await;
        }
    };
    shared.record.lock().allowed(&endpoint, true);
    let Some(plain) = plain else {
        client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
        return copy_bidirectional(&mut client, &mut server).await.map(drop);
    };
    server.write_all(&plain.head(&endpoint, upstream.map(|upstream| upstream.authorization.as_str()))).await?;
    if let Some(cause) = exchange(&mut client, server, plain.body).await? {
        return decline(client, "502 Bad Gateway", &format!("no answer from {endpoint}: {cause}")).await;
    }
    Ok(())
}

async fn open(shared: &Shared, to: &Endpoint, upstream: Option<&Upstream>, tunnel: bool) -> Result<Stream, Failure> {
    shared.policy.judge(to).map_err(Failure::Refused)?;
    // Noted now, since a look-up already tells the outside something, and the command may end before it does.
    shared.record.lock().allowed(to, false);
    let Some(upstream) = upstream else {
        // The addresses that are judged are the ones dialled, so a second answer from DNS cannot count.
        let mut addresses = resolve(to).await?;
        let mut refusal = None;
        addresses.retain(|address| {
            shared.policy.judge_address(to, address.ip()).map_err(|why| _ = refusal.get_or_insert(why)).is_ok()
        });
        return match refusal {
            Some(refusal) if addresses.is_empty() => Err(Failure::Refused(refusal)),
            _ => Ok(dial(addresses).await?),
        };
    };
    let reach = async { dial(resolve(&upstream.endpoint).await?).await };
    let mut server = reach.await.map_err(|error| io::Error::other(format!("your proxy does not answer: {error}")))?;
    if tunnel {
        let head = format!("CONNECT {to} HTTP/1.1\r\nHost: {to}\r\n{}\r\n", upstream.authorization);
        server.write_all(head.as_bytes()).await?;
        let (status, _) = http::read_response(&mut server).await?;
        if !(200..300).contains(&status) {
            return Err(io::Error::other(format!("your proxy answered {status}")).into());
        }
    }
    Ok(server)
}

async fn resolve(endpoint: &Endpoint) -> io::Result<Vec<SocketAddr>> {
    let port = endpoint.port;
    Ok(match &endpoint.host {
        Host::Address(address) => vec![(*address, port).into()],
        host if host.is_localhost() => vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()],
        Host::Name(name) => lookup_host((name.as_str(), port)).await?.take(MAX_ADDRESSES).collect(),
    })
}

/// The first address that answers. One that stays silent, as IPv6 often does, does not hold up the others.
async fn dial(addresses: Vec<SocketAddr>) -> io::Result<Stream> {
    let mut attempts = JoinSet::new();
    for (turn, address) in (0..).zip(addresses) {
        attempts.spawn(async move {
            sleep(HEAD_START * turn).await;
            TcpStream::connect(address).await
        });
    }
    let mut failure = io::Error::other("the name has no address");
    while let Some(attempt) = attempts.join_next().await {
        match attempt? {
            Ok(stream) => return stream.set_nodelay(true).map(|()| BufReader::new(stream)),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// Carries the body one way and the response the other, at once. Returns why no response came, if none did.
async fn exchange(client: &mut Stream, mut server: Stream, body: Body) -> io::Result<Option<io::Error>> {
    let (from_client, mut to_client) = tokio::io::split(client);
    let (from_server, mut to_server) = server.get_mut().split();
    let (mut from_client, mut from_server) = (BufReader::new(from_client), BufReader::new(from_server));
    let upload = async {
        // A server may answer, and stop reading, before the body has ended.
        if http::copy_body(body, &mut from_client, &mut to_server).await.is_err() {
            let _ = to_server.shutdown().await;
        }
        let _ = copy_buf(&mut from_client, &mut sink()).await;
        // A client that has only stopped sending still gets its answer. One that has gone frees its place.
        sleep(PATIENCE).await;
    };
    let download = async {
        loop {
            match http::read_response(&mut from_server).await {
                Err(error) => return Ok(Some(error)),
                // Such a page may quote the credentials.
                Ok((407, _)) => return Ok(Some(io::Error::other("your proxy answered 407"))),
                Ok((..200, head)) => to_client.write_all(&head).await?,
                Ok((_, head)) => {
                    to_client.write_all(&head).await?;
                    copy_buf(&mut from_server, &mut to_client).await?;
                    return to_client.shutdown().await.map(|()| None);
                }
            }
        }
    };
    tokio::select! {
        biased;
        answered = download => answered,
        () = upload => Ok(None),
    }
}

async fn decline(mut client: Stream, status: &str, text: &str) -> io::Result<()> {
    let body = format!("cdir: {text}\n");
    let headers = format!("Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close", body.len());
    client.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes()).await?;
    client.shutdown().await?;
    // Closing with a request unread would reset the connection, and the client would lose the reason.
    timeout(Duration::from_secs(2), copy_buf(&mut client, &mut sink())).await?.map(drop)
}
