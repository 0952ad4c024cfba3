//! Lines of JSON-RPC on stdin and stdout. Unlike rmcp's own transport, this one answers what it cannot read.

use std::collections::HashSet;
use std::io::{self, BufRead, Read, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::{Mutex, mpsc};

const LONGEST_MESSAGE: usize = 1 << 20;
/// Up to here a line is still read, to find the id for its refusal.
const LONGEST_READ: u64 = 16 << 20;

pub type Input = Arc<Mutex<mpsc::Receiver<ClientJsonRpcMessage>>>;

pub fn listen() -> Input {
    let (sender, receiver) = mpsc::channel(16);
    thread::spawn(move || -> io::Result<()> {
        let mut stdin = io::stdin().lock();
        loop {
            let mut line = Vec::new();
            if stdin.by_ref().take(LONGEST_READ).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            if line.len() as u64 == LONGEST_READ && !line.ends_with(b"\n") {
                stdin.skip_until(b'\n')?;
            }
            // What is not UTF-8 is left for the parser to refuse.
            let line =
                str::from_utf8(&line).map_or(&*line, |text| cdir_policies::split_bom(text).1.as_bytes()).trim_ascii();
            match (!line.is_empty()).then(|| parse(line)) {
                Some(Ok(message)) => sender.blocking_send(message).map_err(io::Error::other)?,
                Some(Err((id, error))) => write(&json!({ "jsonrpc": "2.0", "id": id, "error": error }))?,
                None => {}
            }
        }
    });
    Arc::new(Mutex::new(receiver))
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, (Option<RequestId>, ErrorData)> {
    #[derive(Default, Deserialize)]
    struct Envelope {
        id: Option<RequestId>,
        method: Option<IgnoredAny>,
    }

    let envelope = serde_json::from_slice::<Envelope>(line);
    let error = if line.len() > LONGEST_MESSAGE {
        ErrorData::invalid_request("the message is larger than 1 MiB; put long text in a file", None)
    } else {
        match (serde_json::from_slice(line), &envelope) {
            // rmcp would take a request with an unusable id for a notification, and leave it unanswered.
            (Ok(message), Ok(_)) => return Ok(message),
            (Err(error), _) if !error.is_data() => ErrorData::parse_error(format!("not JSON: {error}"), None),
            _ => ErrorData::invalid_request("not a JSON-RPC 2.0 message of MCP; send one object a line", None),
        }
    };
    // The id of a response is one of ours, and might also be that of a request of the client's.
    let Envelope { id, method } = envelope.unwrap_or_default();
    Err((method.and(id), error))
}

fn write(message: &impl Serialize) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(format!("{}\n", serde_json::to_string(message)?).as_bytes())?;
    stdout.flush()
}

pub struct Stdio {
    input: Input,
    /// The requests that the client waits on, and those that we wait on.
    theirs: HashSet<RequestId>,
    ours: Vec<RequestId>,
}

impl Stdio {
    pub fn new(input: Input) -> Self {
        Self { input, theirs: HashSet::new(), ours: Vec::new() }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        match &message {
            JsonRpcMessage::Request(request) => self.ours.push(request.id.clone()),
            JsonRpcMessage::Response(response) => _ = self.theirs.remove(&response.id),
            JsonRpcMessage::Error(error) => _ = error.id.as_ref().map(|id| self.theirs.remove(id)),
            JsonRpcMessage::Notification(_) => {}
        }
        std::future::ready(write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let Some(message) = self.input.lock().await.recv().await else {
            if let Some(id) = self.ours.pop() {
                return Some(JsonRpcMessage::error(ErrorData::internal_error("the input has ended", None), Some(id)));
            }
            // A client that has closed only its writing end still gets its answers.
            while !self.theirs.is_empty() && has_reader() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            return None;
        };
        match &message {
            JsonRpcMessage::Request(request) => _ = self.theirs.insert(request.id.clone()),
            JsonRpcMessage::Response(response) => self.ours.retain(|id| *id != response.id),
            JsonRpcMessage::Error(error) => self.ours.retain(|id| Some(id) != error.id.as_ref()),
            JsonRpcMessage::Notification(note) => {
                if let ClientNotification::CancelledNotification(cancelled) = &note.notification {
                    self.theirs.retain(|id| Some(id) != cancelled.params.request_id.as_ref());
                }
            }
        }
        Some(message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn has_reader() -> bool {
    poll(&mut [PollFd::new(io::stdout().as_fd(), PollFlags::empty())], PollTimeout::ZERO) != Ok(1)
}
