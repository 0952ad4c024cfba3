//! Hook payloads. The input is read as a payload, and as the text of an edit inside a sound one.

#![no_main]

#[path = "../../supervisor/agents/hook/payload.rs"]
#[expect(dead_code, reason = "the input does not come from stdin")]
mod payload;

use serde::de::IgnoredAny;
use serde_json::json;

use self::payload::{Payload, Target};

const HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(payload) = Payload::parse(input) {
        check_payload(&payload);
    }
    if let Ok(text) = str::from_utf8(input) {
        check_content(text);
        check_patch(text);
    }
});

fn check_payload(payload: &Payload) {
    _ = (payload.dialect(), payload.session(), payload.blocks_so_far(), payload.was_interrupted());
    _ = payload.tool().map(|tool| (tool.only_reads(), tool.is_mcp(), tool.is_cdirs()));
    assert!(payload.folders().all(|folder| !folder.as_os_str().is_empty()));
    assert!(payload.targets().is_none() || payload.tool().is_some());
}

/// Whatever JSON an edit holds, its file is checked or the call is refused.
fn check_content(content: &str) {
    if serde_json::from_str::<IgnoredAny>(content).is_err() {
        return;
    }
    let call = format!(r#"{{"tool_name":"Write","tool_input":{{"content":{content},"file_path":"a"}}}}"#);
    match Payload::parse(call.as_bytes()) {
        Ok(payload) => assert_eq!(payload.targets(), Some(vec![Target { path: "a", is_removed: false }])),
        Err(error) => assert!(!content.starts_with('"'), "any text may be written: {error}"),
    }
}

/// No header of a patch is missed, whether the patch comes through its own tool or through the shell.
fn check_patch(patch: &str) {
    let mut calls = vec![json!({ "tool_name": "apply_patch", "tool_input": { "input": patch } })];
    if patch.split([' ', '\t', '\n']).find(|word| !word.is_empty()) == Some("apply_patch") {
        calls.push(json!({ "tool_name": "Bash", "tool_input": { "command": patch } }));
    }
    let named = patch.lines().filter_map(|line| HEADERS.iter().find_map(|header| line.strip_prefix(header)));
    let named = Vec::from_iter(named.map(str::trim));
    for call in calls {
        let payload = Payload::parse(call.to_string().as_bytes()).unwrap();
        let targets = payload.targets().expect("a patch is an edit");
        assert!(named.iter().all(|path| targets.iter().any(|target| target.path == *path)), "{targets:?}");
    }
}
