//! JUnit XML, from any runner.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::runner::{Outcome, Reported, TestId, Top, numbered};

pub const PACKAGE: &str = "junit";
const LONGEST_SUITE_NAME: usize = 1000;

pub fn read(xml: &str, top: &Top) -> Reported {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let id = |name| TestId { package: PACKAGE.into(), file: None, name };
    let mut tests = Vec::new();
    let mut suites = Vec::new();
    let mut cases = Vec::new();
    let mut depth = 0_usize;
    let mut has_root = false;
    let complete = loop {
        let Ok(event) = reader.read_event() else { break false };
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            _ => {}
        }
        has_root |= depth > 0;
        match event {
            Event::Start(tag) => match (tag.local_name().as_ref(), cases.last_mut()) {
                (b"testsuite", _) => suites.push(attribute(&tag, "name").map(shortened)),
                (b"testcase", _) => {
                    let group = attribute(&tag, "classname").or_else(|| suites.last().cloned().flatten());
                    let group = group.map(|group| top.find(&group).map_or(group, |file| file.to_string()));
                    let name = group.into_iter().chain(attribute(&tag, "name")).collect::<Vec<_>>().join("::");
                    let ran = !matches!(attribute(&tag, "status").as_deref(), Some("notrun" | "disabled" | "skipped"));
                    cases.push((id(name), if ran { Outcome::Passed } else { Outcome::Skipped }));
                }
                (b"failure" | b"error", Some((_, outcome))) => *outcome = Outcome::Failed,
                (b"skipped", Some((_, outcome @ Outcome::Passed))) => *outcome = Outcome::Skipped,
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                b"testsuite" => drop(suites.pop()),
                b"testcase" => tests.extend(cases.pop()),
                _ => {}
            },
            Event::Eof => break has_root && depth == 0,
            _ => {}
        }
    };
    tests.extend((!complete).then(|| (id("(malformed XML)".into()), Outcome::Broken)));
    numbered(tests)
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let value = tag.try_get_attribute(name).ok()??.unescape_value().ok()?;
    (!value.is_empty()).then(|| value.into_owned())
}

/// A suite's name is repeated for each of its tests, so a long one would take far more room than the file.
fn shortened(mut name: String) -> String {
    name.truncate(name.floor_char_boundary(LONGEST_SUITE_NAME));
    name
}
