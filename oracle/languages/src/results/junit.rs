//! JUnit XML, from any runner.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::runner::{Outcome, Reported, TestId, Top, numbered};

pub const PACKAGE: &str = "junit";

pub fn read(xml: &str, top: &Top) -> Reported {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let id = |name| TestId { package: PACKAGE.into(), file: None, name };
    let mut tests = Vec::new();
    let mut suites = Vec::new();
    let mut open = None;
    let complete = loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => match (tag.local_name().as_ref(), &mut open) {
                (b"testsuite", _) => suites.push(attribute(&tag, "name")),
                (b"testcase", _) => {
                    let group = attribute(&tag, "classname").or_else(|| suites.last().cloned().flatten());
                    let group = group.map(|group| top.find(&group).map_or(group, |file| file.to_string()));
                    let name = group.into_iter().chain(attribute(&tag, "name")).collect::<Vec<_>>().join("::");
                    let ran = !matches!(attribute(&tag, "status").as_deref(), Some("notrun" | "disabled" | "skipped"));
                    open = Some((id(name), if ran { Outcome::Passed } else { Outcome::Skipped }));
                }
                (b"failure" | b"error", Some((_, outcome))) => *outcome = Outcome::Failed,
                (b"skipped", Some((_, outcome @ Outcome::Passed))) => *outcome = Outcome::Skipped,
                _ => {}
            },
            Ok(Event::End(tag)) => match tag.local_name().as_ref() {
                b"testsuite" => drop(suites.pop()),
                b"testcase" => tests.extend(open.take()),
                _ => {}
            },
            Ok(Event::Eof) => break suites.is_empty() && open.is_none(),
            Err(_) => break false,
            Ok(_) => {}
        }
    };
    tests.extend((!complete).then(|| (id("(malformed XML)".into()), Outcome::Broken)));
    numbered(tests)
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let value = tag.try_get_attribute(name).ok()??.unescape_value().ok()?;
    (!value.is_empty()).then(|| value.into_owned())
}
