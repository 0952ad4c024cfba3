//! Test results. The input's first line names a runner, or `file`, `output` or `notes`. NULs separate a runner's logs.

#![no_main]

use std::path::Component;

use cdir_languages::results::reading::{self, Reported, Top};
use cdir_languages::results::{Note, Outcome, TestId};
use quick_xml::events::Event;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let input = cdir_policies::text(input);
    let Some((source, text)) = input.split_once('\n') else { return };
    let top = Top("/top".into());
    let reported = match source {
        "file" => result_file(text, &top),
        "output" => reading::output(text),
        "notes" => return notes(text, &top),
        runner => logs(runner, text, &top),
    };
    reported.iter().for_each(|(test, _)| check_id(test));
});

fn check_id(test: &TestId) {
    let mut parts = test.file.iter().flat_map(|file| file.as_path().components());
    assert!(parts.all(|part| matches!(part, Component::Normal(_))), "{test:?} lies outside the tree");
    assert!(test.name.contains(test.leaf()));
    assert!(test.parents().all(|parent| test.name.starts_with(&parent.name) && parent != *test));
    _ = test.may_be_program();
    _ = test.is_defined_as(&test.file.clone().unwrap_or("src/a.rs".into()), test.leaf());
}

fn logs(name: &str, text: &str, top: &Top) -> Reported {
    let Some(runner) = reading::runners().find(|runner| runner.name == name) else { return Vec::new() };
    let logs = Vec::from_iter(text.split('\0').map(String::from));
    let reported = (runner.read)(&logs, top);
    if ["go", "cargo"].contains(&name) && logs.iter().any(|log| log.starts_with("program\t1\t/top/a\n")) {
        assert!(has_failure(&reported), "a test program failed, and no test did");
    }
    if ["python", "javascript", "ruby"].contains(&name) {
        let record = |(test, outcome): &(TestId, Outcome)| {
            let file = top.absolute(test.file.as_ref().unwrap().as_path());
            json!({ "file": file, "name": test.name, "outcome": outcome }).to_string()
        };
        assert_eq!((runner.read)(&Vec::from_iter(reported.iter().map(record)), top), reported);
    }
    reported
}

fn result_file(text: &str, top: &Top) -> Reported {
    let reported = reading::result_file(text, top);
    let text = text.trim_start();
    if !text.starts_with('<') {
        check_tap(text, &reported);
    } else if !is_whole_and_green(text) {
        assert!(has_failure(&reported), "XML that is cut short or holds a failure was read as green");
    }
    reported
}

/// A second reader of JUnit's XML, which knows no names.
fn is_whole_and_green(xml: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Vec<u8>> = Vec::new();
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => {
                let name = tag.local_name().into_inner();
                if matches!(name, b"failure" | b"error") && open.iter().any(|above| above == b"testcase") {
                    return false;
                }
                open.push(name.into());
            }
            Ok(Event::End(_)) => _ = open.pop(),
            Ok(Event::Eof) => return open.is_empty(),
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}

/// A second reader of TAP, which takes only the lines that are not indented.
fn check_tap(text: &str, reported: &Reported) {
    if reported.iter().any(|(_, outcome)| *outcome != Outcome::Passed) {
        return;
    }
    for line in text.lines() {
        let is_failure = line.strip_prefix("not ok").is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
        assert!(!is_failure && !line.starts_with("Bail out!"), "{line:?} was read as green");
        let planned =
            line.strip_prefix("1..").and_then(|count| count.parse::<u128>().ok().filter(|_| is_digits(count)));
        assert!(planned.is_none_or(|planned| planned <= reported.len() as u128), "{line:?} was not kept to");
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn notes(text: &str, top: &Top) {
    let test = TestId { package: String::new(), file: Some("a.py".into()), name: "one".into() };
    for note in text.lines().filter_map(|line| Note::parse(line, top)) {
        assert!(note.tests(&[&test]).is_none_or(|tests| tests == [&test]), "a note led to no test");
    }
}

fn has_failure(reported: &Reported) -> bool {
    reported.iter().any(|(_, outcome)| outcome.is_failure())
}
