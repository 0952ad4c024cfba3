use super::*;
use crate::source_of;

/// Each changed function, with the lines of its changed branches and its mutants.
fn found(path: &str, before: &str, after: &str) -> Vec<String> {
    let [before, after] = [before, after].map(|text| source_of(&path.into(), text).unwrap());
    let show = |it: &Function| {
        let (lines, mutants) = (it.branches.iter().map(|it| it.line()), it.mutants.iter().map(|it| it.becomes));
        format!("{} {:?} {:?}", full_name(it.node), Vec::from_iter(lines), Vec::from_iter(mutants))
    };
    changed(Some(&before), &after, &known(&before)).iter().map(show).collect()
}

#[test]
fn names_types_comments_and_logging_change_no_function() {
    let after = "def g(n: int):\n    'Doc.'\n    log.debug(n)\n    return n + 1  # more\n";
    assert_eq!(found("a.py", "def f(n):\n    return n + 1\n", after), [""; 0]);
}

#[test]
fn a_changed_function_has_its_changed_branches_and_operators() {
    let before = "class A { f(n) {\nif (n) return 1;\n} }";
    let after = "class A { f(n) {\nif (n) return 1;\nif (n < 0) throw Error(n + 1);\n} }";
    assert_eq!(found("a.js", before, after), [r#"A.f [3] [">="]"#]);
    let go = "package a\nfunc (c *Cart) Add() error {\nif err != nil { return err }\nreturn nil }";
    assert_eq!(found("a.go", "package a", go), [r#"Cart.Add [] ["=="]"#]);
}

#[test]
fn an_indent_is_a_change() {
    let before = "def f(n):\n    if n:\n        g()\n        h()\n";
    assert_eq!(found("a.py", before, &before.replace("        h", "    h")), ["f [] []"]);
}

#[test]
fn marked_and_emptied_code_still_parses() {
    let samples = [
        ("a.py", "def f(n): return n\ndef g(n):\n    'Doc.'\n    if n:\n        h()\n    else: i()"),
        ("a.ts", "const f = (n) => n\nfunction g(n) { if (n) h = () => 1\nelse switch (n) { case 1: i() } }"),
        ("a.rs", "fn f(n: u8) -> io::Result<u8> { match n { 0 => g(), _ => { h() } } }"),
        ("a.go", "package a\nfunc f(n int) (int, error) {\nswitch n {\ncase 1:\ng()\n}\nreturn 1, nil\n}\n"),
    ];
    for (path, text) in samples {
        let source = source_of(&path.into(), text).unwrap();
        let (functions, mut marking) = (changed(None, &source, &HashSet::new()), Marking::default());
        let mut places = Vec::from_iter(functions.iter().flat_map(|it| it.branches.iter().chain([&it.body])));
        places.sort_by_key(|it| it.id());
        places.iter().for_each(|place| marking.add(**place, "/a b", 1));
        marking.add_on_load(source.root(), "/a b", 2);
        for patches in functions.iter().map(Function::emptied).chain([marking.patches]) {
            let edited = patched(text, &patches);
            assert!(edited != text && !source_of(&path.into(), &edited).unwrap().has_errors, "{edited}");
        }
    }
}

#[test]
fn a_function_that_does_nothing_cannot_be_emptied() {
    let is_empty = |path: &str, text| {
        let source = source_of(&path.into(), text).unwrap();
        changed(None, &source, &HashSet::new()).iter().all(Function::is_empty)
    };
    assert!(is_empty("a.py", "def f(_):\n    return None\n") && is_empty("a.rs", "fn f() -> Result<()> { Ok(()) }"));
    assert!(!is_empty("a.py", "def f(n):\n    return n\n") && !is_empty("a.js", "const f = () => g();"));
}

#[test]
fn each_place_is_marked_where_bodies_and_branches_need_no_braces() {
    for (path, text, places) in [
        (
            "A.java",
            "class A { A(int n) { super(); x = n; } int f(int n) { if (n > 1) return 1; else { g(); } switch (n) { case 1: g(); } return 2; } }",
            5,
        ),
        ("A.kt", "fun f(n: Int): Int = if (n > 1) g() else h()\nfun g() {\n  when (n) {\n    1 -> h()\n  }\n}\n", 4),
        (
            "A.cs",
            "class A { int F(int n) => n + 1; void G() { if (a) H(); switch (n) { case 1: H(); break; } try { H(); } catch { H(); } } }",
            5,
        ),
        (
            "a.php",
            "<?php function f($n) { if ($n) return 1; elseif ($m) { g(); } else { h(); } switch ($n) { default: g(); } }",
            5,
        ),
        (
            "a.rb",
            "def f(n) = n + 1\ndef g(n)\n  return 1 if n\n  if n then h else i end\n  case n\n  when 1 then h\n  end\nrescue E\n  h\nend\n",
            7,
        ),
    ] {
        let source = source_of(&path.into(), text).unwrap();
        let functions = changed(None, &source, &Default::default());
        let mut all = Vec::from_iter(functions.iter().flat_map(|it| it.branches.iter().chain([&it.body])));
        all.sort_by_key(|place| place.id());
        assert_eq!(all.len(), places, "{text}");
        let mut marking = Marking::default();
        all.iter().enumerate().for_each(|(mark, place)| marking.add(**place, "/notes", mark));
        for edited in functions.iter().map(|it| it.emptied()).chain([marking.patches]).map(|it| patched(text, &it)) {
            assert!(!source_of(&path.into(), &edited).unwrap().has_errors, "{edited}");
        }
    }
}
