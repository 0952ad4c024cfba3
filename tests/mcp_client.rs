//! A bare JSON-RPC client of `cdir mcp`, for the tests and the scenarios.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::scene::Scene;

pub struct Client {
    pub server: Child,
    output: BufReader<ChildStdout>,
    sent: u64,
    /// What came while another message was awaited.
    pub unread: Vec<Value>,
}

impl Client {
    /// A client that cannot ask a person.
    pub fn new(scene: &Scene) -> Self {
        Self::spawn(scene.command(&scene.binary).arg("mcp")).greeting(json!({}))
    }

    pub fn with_person(scene: &Scene) -> Self {
        Self::spawn(scene.command(&scene.binary).arg("mcp")).greeting(json!({ "elicitation": {} }))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(server.stdout.take().unwrap()), server, sent: 0, unread: Vec::new() }
    }

    pub fn greeting(mut self, capabilities: Value) -> Self {
        let client = json!({ "name": "test", "version": "1" });
        let params = json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client });
        assert_eq!(self.ask("initialize", params)["result"]["serverInfo"]["name"], "codedirector");
        self.send(json!({ "method": "notifications/initialized" }));
        self
    }

    pub fn send_line(&mut self, line: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(message.to_string().as_bytes());
    }

    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.sent += 1;
        self.send(json!({ "id": self.sent, "method": method, "params": params }));
        self.sent
    }

    /// Every line of the server's stdout must be JSON.
    pub fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(place) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(place);
            }
            let mut line = String::new();
            assert!(self.output.read_line(&mut line).unwrap() > 0, "the server has gone, after {:?}", self.unread);
            self.unread.push(serde_json::from_str(&line).unwrap());
        }
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.response(id)
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub fn result(&mut self, id: u64) -> Reply {
        let mut response = self.response(id);
        assert!(response["error"].is_null(), "{response}");
        let mut result = response["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap().into();
        Reply { text, data: result["structuredContent"].take(), is_error: result["isError"] == true }
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.begin(tool, arguments);
        self.result(id)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub data: Value,
    pub is_error: bool,
}

impl Reply {
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(!self.is_error && self.text.contains(text), "expected {text:?}\n{self:#?}");
        self
    }

    #[track_caller]
    pub fn fails(self, text: &str) -> Self {
        assert!(self.is_error && self.text.contains(text), "expected the error {text:?}\n{self:#?}");
        self
    }

    /// The text, which must be the structured content as JSON.
    #[track_caller]
    pub fn json(mut self) -> Value {
        assert!(!self.is_error, "{self:#?}");
        self.data.as_object_mut().unwrap().remove("output");
        assert_eq!(serde_json::from_str::<Value>(&self.text).unwrap(), self.data);
        self.data
    }
}
