//! Names, parsers and files, without any runner.

use std::fs;
use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::files::Folder;
use super::*;
use crate::languages::runners;
use crate::runner::Top;

fn id(package: &str, file: &str, name: &str) -> TestId {
    TestId { package: package.into(), file: (!file.is_empty()).then(|| file.into()), name: name.into() }
}

fn shown(tests: Vec<(TestId, Outcome)>) -> Vec<String> {
    tests.iter().map(|(test, outcome)| format!("{outcome:?} {}", test.name)).collect()
}

#[test]
fn a_case_belongs_to_the_test_that_defines_it() {
    for (test, path, name, leaf) in [
        (id("", "t/a.py", "Cart::test_x[a::b-1]"), "t/a.py", "test_x", "test_x"),
        (id("", "a.test.js", "cart::qty > 10 #2"), "a.test.js", "qty > 10", "qty > 10"),
        (id("", "a.test.js", "adds 1 and 2"), "a.test.js", "adds %i and ${b}", "adds 1 and 2"),
        (id("./cart", "", "TestX/big_order"), "cart/a_test.go", "TestX", "TestX"),
        (id("", "", "TestX/big_order"), "a_test.go", "big order", "TestX"),
        (id("a/src/lib.rs", "", "cart::tests::x"), "a/src/cart/mod.rs", "x", "x"),
        (id("tests/a.rs", "", "x::case_1_big"), "tests/a.rs", "x", "x"),
    ] {
        assert!(test.is_defined_as(&path.into(), name), "{test}");
        assert!(!test.is_defined_as(&format!("other/{path}").as_str().into(), name), "{test}");
        assert!(!test.is_defined_as(&path.into(), "another"), "{test}");
        assert_eq!(test.leaf(), leaf);
    }
    assert!(!id("src/lib.rs", "", "cart::tests::x").is_defined_as(&"src/tax.rs".into(), "x"));
}

#[test]
fn a_test_in_a_report_is_found_by_its_name() {
    for (test, path, name) in [
        (id("junit", "", "tests.test_a.Cart::test_x[a::b]"), "tests/test_a.py", "test_x"),
        (id("junit", "", "example.com/shop::TestX/big_order"), "a_test.go", "TestX"),
        (id("junit", "", "shop::cart::tests::x"), "src/cart.rs", "x"),
        (id("junit", "", "cart adds two::cart adds two"), "a.test.js", "adds two"),
        (id("tap", "", "cart › adds 2 #2"), "a.test.ts", "adds %i"),
    ] {
        assert!(test.is_defined_as(&path.into(), name) && !test.is_defined_as(&path.into(), "dds two"), "{test}");
    }
}

#[test]
fn tap_that_stops_short_of_its_plan_is_unfinished() {
    for text in ["1..2\nok 1 - a\n", "TAP version 13\nok 1 - a\n", "1..99999999999999999999\nok 1 - a\n"] {
        assert_eq!(shown(tap::read(text)), ["Passed a", "Skipped (unfinished)"]);
    }
    assert_eq!(shown(tap::read("TAP version 13\n    ok 1 - a\n    1..1\nok 1 - b\n1..1\n")), ["Passed a", "Passed b"]);
}

#[test]
fn the_worse_of_two_reports_stands() {
    let test = id("", "a.js", "x");
    let results = merge([Outcome::Passed, Outcome::Failed, Outcome::Passed].map(|outcome| (test.clone(), outcome)));
    assert_eq!(results[&test], Outcome::Failed);
}

#[test]
fn junit_gives_each_case_and_says_when_it_is_cut_short() {
    let xml = r#"<?xml version="1.0"?><testsuites><testsuite name="s"><testcase name="a &amp; b"/>
        <testcase classname="/top/c.js" name="x"><failure/><skipped/></testcase><testcase name="y"><skipped/></testcase>
        <testcase name="y"><system-out><![CDATA[<failure/>]]></system-out></testcase>"#;
    assert_eq!(
        shown(junit::read(xml, &Top("/top".into()))),
        ["Passed s::a & b", "Failed c.js::x", "Skipped s::y", "Passed s::y #2", "Broken (malformed XML)"]
    );
}

#[test]
fn junit_is_whole_only_once_its_outermost_element_has_ended() {
    let read = |xml| shown(junit::read(xml, &Top("/top".into())));
    let cut = "<testsuites><testsuite><testcase name='a'/></testsuite>";
    assert_eq!(read(cut), ["Passed a", "Broken (malformed XML)"]);
    assert_eq!(read("<?xml version='1.0'?>"), ["Broken (malformed XML)"]);
    assert!(read("<testsuites/>").is_empty());
}

#[test]
fn a_long_suite_name_is_not_repeated_whole() {
    let xml = format!("<testsuite name='{}'><testcase name='a'/></testsuite>", "é".repeat(9000));
    assert_eq!(shown(junit::read(&xml, &Top("/top".into()))), [format!("Passed {}::a", "é".repeat(500))]);
}

#[test]
fn a_junit_case_inside_another_hides_no_failure() {
    for inside in ["<failure/><testcase name='b'/>", "<testcase name='b'/><failure/>"] {
        let xml = format!("<testcase name='a'>{inside}</testcase>");
        assert_eq!(shown(junit::read(&xml, &Top("/top".into()))), ["Passed b", "Failed a"]);
    }
}

#[test]
fn a_tap_failure_counts_however_its_line_goes_on() {
    assert_eq!(shown(tap::read("not ok\t1 a\nnot ok: b\nnot okay\n")), ["Failed not ok\t1 a", "Failed not ok: b"]);
}

#[test]
fn tap_gives_each_point_but_none_from_a_diagnostic() {
    let text = "1..4\r\nok 1 - a # time=3ms\r\nnot ok 2 b\r\n  ---\r\n  out: |\r\n    ok 9 - c\r\n  ...\r\nok 3 - d # SKIP no\r\nokay\r\nok 4\r\n";
    assert!(tap::is_in(text) && !tap::is_in("ok  \tshop\t0.1s\n"));
    assert_eq!(shown(tap::read(text)), ["Passed a", "Failed b", "Skipped d", "Passed (unnamed)"]);
}

#[test]
fn only_plain_files_behind_no_symlink_are_read_or_removed() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |path| scratch.path().join(path);
    fs::create_dir(at("tree")).unwrap();
    fs::write(at("decoy.xml"), "decoy").unwrap();
    fs::write(at("tree/a.xml"), "real").unwrap();
    symlink(at("decoy.xml"), at("tree/b.xml")).unwrap();
    symlink(scratch.path(), at("tree/out")).unwrap();
    nix::unistd::mkfifo(&at("tree/c.xml"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let tree = Folder(at("tree"));
    assert_eq!(tree.read("*.xml".as_ref()).unwrap(), ["real"]);
    assert!(tree.read("out/*.xml".as_ref()).unwrap().is_empty());
    ["*.xml", "out/*.xml"].iter().for_each(|pattern| tree.remove(pattern.as_ref()).unwrap());
    assert!(at("decoy.xml").exists() && !at("tree/a.xml").exists());
}

/// Bits of every format, so that random text gets past a parser's first line.
const PIECES: &str = "program\t1\t/top/a.rs\n|cargo\t0\t/top\n|\n| |\t|é|ok|not ok|failed: |1..2| # |  ---|::|/|[|%s|\x16--- PASS: \
    |\x16=== RUN |test a.rs - f (line 1) ... ok|<testsuite>|</testsuite>|<testcase name=\"|\">|</testcase>|<failure/>|&|<\
    |{\"file\":\"/top/../a\",\"name\":\"|\",\"outcome\":\"Passed\"}|::case_1";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn results_are_read_as_written_and_cut_xml_is_never_whole(
        tests in prop::collection::btree_map("t[a-z é<&]{0,6}x", 0..3usize, 1..8),
        end in prop::sample::select(vec!["\n", "\r\n"]),
        cut: prop::sample::Index,
    ) {
        let (mut xml, mut points, mut expected) = (String::from("<testsuites><testsuite>"), String::new(), Vec::new());
        for (name, kind) in &tests {
            let (outcome, tag, ok, note) =
                [("Passed", "", "ok", ""), ("Failed", "<failure/>", "not ok", ""), ("Skipped", "<skipped/>", "ok", " # SKIP")][*kind];
            xml += &format!("<testcase name=\"{}\">{tag}</testcase>{end}", quick_xml::escape::escape(name.as_str()));
            points += &format!("{ok} {} - {name}{note}{end}", expected.len() + 1);
            expected.push(format!("{outcome} {name}"));
        }
        xml += "</testsuite></testsuites>";
        let top = Top("/top".into());
        prop_assert_eq!(&shown(junit::read(&xml, &top)), &expected);
        prop_assert_eq!(&shown(tap::read(&points)), &expected);
        let start = &xml[..xml.floor_char_boundary(1 + cut.index(xml.len() - 1))];
        prop_assert!(junit::read(start, &top).iter().any(|(_, outcome)| matches!(outcome, Outcome::Broken)));
    }

    #[test]
    fn no_text_makes_a_parser_panic(
        pieces in prop::collection::vec(prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..40),
        head in prop::sample::select(vec!["", "program\t1\t/top/a.rs\n", "cargo\t0\t/top\n"]),
    ) {
        let (text, top) = (head.to_owned() + &pieces.concat(), Top("/top".into()));
        let mut tests = [junit::read(&text, &top), tap::read(&text)].concat();
        tests.extend(runners().flat_map(|runner| (runner.read)(std::slice::from_ref(&text), &top)));
        for (test, _) in tests {
            prop_assert!(test.name.contains(test.leaf()));
            prop_assert!(test.file.is_none() || !test.is_defined_as(&"elsewhere".into(), &text));
        }
    }
}
