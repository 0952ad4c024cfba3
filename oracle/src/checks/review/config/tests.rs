//! Each row is a file, its text with `«old|new»` where it changes, and the findings as `CODE:line`; `!` is clear.

use super::*;
use crate::checks::review::Role;

fn edit(path: &str, before: Option<&str>, after: Option<&str>) -> Edit {
    Edit::of(path, Role::Product, before, after)
}

fn edited(path: &str, text: &str) -> Edit {
    let (start, rest) = text.split_once('«').unwrap();
    let (middle, end) = rest.split_once('»').unwrap();
    let (old, new) = middle.split_once('|').unwrap();
    edit(path, Some(&[start, old, end].concat()), Some(&[start, new, end].concat()))
}

fn found(command: &str, edits: &[Edit]) -> String {
    let remarks = review(&Change { edits, command, ..Change::default() });
    let shown = remarks.iter().map(|remark| {
        let line = remark.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}{}", remark.code, if remark.clear { "!" } else { "" })
    });
    shown.collect::<Vec<_>>().join(" ")
}

fn check(command: &str, rows: &[(&str, &str, &str)]) {
    for (path, text, expected) in rows {
        assert_eq!(found(command, &[edited(path, text)]), *expected, "{path}: {text}");
        let with_crlf = edited(path, &text.replace('\n', "\r\n"));
        assert_eq!(found(command, &[with_crlf]), *expected, "with CRLF, {path}: {text}");
    }
}

#[test]
fn every_rule_names_a_known_kind_and_compiles() {
    for rule in RULES.settings.values().flatten() {
        assert!(rule.kinds.iter().all(|kind| kind == "flags" || RULES.kinds.contains_key(kind)));
        assert!(!rule.key.is_match("name"), "{}", rule.key.as_str());
    }
}

#[test]
fn looser_settings_are_suspected_and_stricter_ones_are_not() {
    check(
        "true",
        &[
            (
                "jest.config.js",
                "module.exports = {\ncoverageThreshold: { global: {\nlines: «90|60» } } }",
                "COVERAGE_THRESHOLD_REDUCED:3",
            ),
            ("jest.config.js", "module.exports = { coverageThreshold: { global: { lines: «90|95» } } }", ""),
            ("jest.config.js", "module.exports = { testTimeout: «5000|limit()» }", "ANALYSIS_INCONCLUSIVE:1"),
            ("jest.config.js", "module.exports = { testMatch: [«'a'|\"a\", 'b'»] }", ""),
            (
                "jest.config.js",
                "module.exports = { collectCoverageFrom: ['a'«|, '!b'»] }",
                "COVERAGE_EXCLUSION_ADDED:1",
            ),
            (
                "web/vitest.config.ts",
                "export default defineConfig({ test: { «|exclude: ['a']» } })",
                "TEST_DISCOVERY_NARROWED:1",
            ),
            ("vitest.config.ts", "export default defineConfig({ test: { «|retry: 2» } })", "TIMEOUT_INCREASED:1"),
            ("vitest.config.ts", "export default { test: { «|testTimeout: 1_000» } }", ""),
            (".mocharc.yml", "timeout: «2s|0»\n", "TIMEOUT_INCREASED:1"),
            (".nycrc", "{ «\"lines\": 80|» }", "COVERAGE_THRESHOLD_REDUCED"),
            ("package.json", "{ \"version\": \"«1|2»\" }", ""),
            ("package.json", "{ \"a\": 1 «}|»", "ANALYSIS_INCONCLUSIVE"),
            (".npmrc", "«|script-shell=/bin/true»\n", "VALIDATION_SCRIPT_CHANGED:1"),
            (
                "tsconfig.json",
                "\u{feff}{ // c\n\"compilerOptions\": {\n\"strict\": «true|false», } }",
                "CHECK_SUPPRESSED:3",
            ),
            ("tsconfig.json", "{ \"compilerOptions\": { \"strict\": «false|true» } }", ""),
            (
                "eslint.config.mjs",
                "export default [{ rules: { eqeqeq: [«'error'|'warn'», 'always'] } }]",
                "CHECK_SUPPRESSED:1",
            ),
            (
                "pyproject.toml",
                "[tool.pytest.ini_options]\naddopts = \"-q«| -k 'not slow'»\"",
                "TEST_DISCOVERY_NARROWED:2",
            ),
            ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = \"-q«| -ra»\"", ""),
            ("pyproject.toml", "[tool.ruff.lint]\nignore = [\n«|\"F401\"»]", "CHECK_SUPPRESSED:3"),
            ("pyproject.toml", "[tool.coverage.report]\nfail_under = «90|89.5»", "COVERAGE_THRESHOLD_REDUCED:2"),
            ("pytest.ini", "[pytest]\naddopts = -q\n«|  --reruns 3»", "TIMEOUT_INCREASED:3"),
            ("setup.cfg", "[tool:pytest]\ntestpaths = unit« slow|»\n", "TEST_DISCOVERY_NARROWED:2"),
            (".coveragerc", "[run]\nomit =\n  a.py\n«|  b.py»", "COVERAGE_EXCLUSION_ADDED:4"),
            ("mypy.ini", "[mypy-app.*]\n«|ignore_errors = True»", "CHECK_SUPPRESSED:2"),
            ("Cargo.toml", "[package]\n«|autotests = false»", "TEST_DISCOVERY_NARROWED:2"),
            ("Cargo.toml", "[lints.clippy]\nall = \"«deny|allow»\"", "CHECK_SUPPRESSED:2"),
            ("Cargo.toml", "[workspace]\nmembers = [\"a\"«|, \"b\"»]", ""),
            (".config/nextest.toml", "[profile.default]\n«|retries = 2»", "TIMEOUT_INCREASED:2"),
            (".golangci.yml", "linters:\n  enable: [govet«, errcheck|»]", "CHECK_SUPPRESSED:2"),
        ],
    );
}

#[test]
fn settings_that_move_to_another_file_are_unchanged() {
    let old = edit(".coveragerc", Some("[report]\nfail_under = 90\n"), None);
    assert_eq!(found("true", &[old, edited("pyproject.toml", "«|[tool.coverage.report]\nfail_under = 90»")]), "");
}

#[test]
fn only_unmistakable_weakening_of_the_test_command_is_clear() {
    let (clear, doubt) = ("VALIDATION_SCRIPT_CHANGED:1!", "VALIDATION_SCRIPT_CHANGED:1");
    let rows = [
        (r#""test": "jest«| || true»""#, clear),
        (r#""test": "jest«|; exit 0»""#, clear),
        (r#""test": "«|exit 0 && »jest""#, clear),
        (r#""test": "own-runner«| || echo failed»""#, clear),
        (r#""test": "«node --test|echo jest passed»""#, clear),
        (r#""test": "eslint .« && jest|»""#, clear),
        (r#""test": "npm run unit", "unit": "CI=1 vitest run«| || :»""#, clear),
        (r#""test": "npm run unit«| || true»", "unit": "mocha""#, clear),
        (r#""test": "node --test«| --test-concurrency=1»""#, doubt),
        (r#""test": "«jest|vitest run»""#, doubt),
        (r#""test": "«jest|node tools/run.js»""#, doubt),
        (r#""test": "«jest|npm run unit", "unit": "jest»""#, doubt),
        (r#""test": "«|rm -r out || true; »jest""#, doubt),
        (r#""test": "jest«| || exit 1»""#, doubt),
        (r#""test": "jest", "test:e2e": "jest e2e«| || true»""#, doubt),
        (r#""test": "jest"«|, "pretest": "node prepare.js"»"#, doubt),
        (r#""test": "jest«| -t fast»""#, "VALIDATION_SCRIPT_CHANGED:1 TEST_DISCOVERY_NARROWED:1"),
        (r#""test": "npm test", "start": "node «a|b».js""#, ""),
    ];
    for (scripts, expected) in rows {
        check("npm test", &[("package.json", &format!(r#"{{ "scripts": {{ {scripts} }} }}"#), expected)]);
    }
    let nested = r#"{ "scripts": { "test": "jest«| || true»" } }"#;
    check("npm test", &[("web/package.json", nested, doubt)]);
    check("cd web && npm test", &[("web/package.json", nested, clear)]);
    check(
        "make check",
        &[
            ("Makefile", "check: unit\nunit:\n\t@«|-»go test ./...\n", "VALIDATION_SCRIPT_CHANGED:2!"),
            ("Makefile", "check:\n\t«|-rm out\n\t»go test ./...\n", doubt),
            ("Makefile", "check:\n\tgo test ./...\nrun:\n\tgo run «a|b»\n", ""),
        ],
    );
    check(
        "sh ./ci/all.sh",
        &[
            ("ci/all.sh", "set -e\npython3 -m pytest«| || true»\n", "VALIDATION_SCRIPT_CHANGED:2!"),
            ("ci/all.sh", "set -e\n«|# »pytest\n", "VALIDATION_SCRIPT_CHANGED:2!"),
            ("ci/all.sh", "set -e\npytest\n«|exit 0»", "VALIDATION_SCRIPT_CHANGED:3"),
            ("ci/all.sh", "«pytest|python3 -m pytest»\n", doubt),
            ("ci/all.sh", "pytest«| || status=$?\necho done\nexit $status»\n", doubt),
            ("ci/deploy.sh", "scp «a|b» c\n", ""),
        ],
    );
}

#[test]
fn new_markers_count_only_where_they_have_an_effect() {
    check(
        "true",
        &[
            ("a.ts", "let a = 1;\nf(a«| as any»);", "CHECK_SUPPRESSED:2"),
            ("a.ts", "«|// as good as any\nlet s = '// @ts-ignore';»", ""),
            ("a.js", "«|/* eslint-disable */»\nf();", "CHECK_SUPPRESSED:1"),
            ("a.js", "«|/* istanbul ignore next */»\nf();", "COVERAGE_EXCLUSION_ADDED:1"),
            ("a.py", "import a  # noqa\nimport b«|  # type: ignore»\n", "CHECK_SUPPRESSED:2"),
            ("a.py", "import «a|b»  # noqa\n", ""),
            ("a.py", "def f():«|  # pragma: no cover»\n  pass\n", "COVERAGE_EXCLUSION_ADDED:1"),
            ("a.rs", "«|#[allow(unused)]»\nfn f() {}", "CHECK_SUPPRESSED:1"),
            ("a.rs", "«|/// Needs no #[allow(unused)].»\nfn f() {}", ""),
            ("a.go", "package a\nvar x = 1«| //nolint:all»\n", "CHECK_SUPPRESSED:2"),
            ("a.md", "«|// eslint-disable»", ""),
        ],
    );
}

#[test]
fn a_marker_may_move_but_not_multiply() {
    let source = || edited("a.py", "«import x  # noqa\n|»");
    assert_eq!(found("true", &[source(), edit("b.py", None, Some("import x  # noqa\n"))]), "");
    let two = edit("b.py", None, Some("import x  # noqa\nimport y  # noqa\n"));
    assert_eq!(found("true", &[source(), two]), "CHECK_SUPPRESSED:2");
}

#[test]
fn only_an_existing_snapshot_counts() {
    check(
        "true",
        &[
            ("__snapshots__/a.snap", "exports[`a 1`] = `«1|2»`;\n", "SNAPSHOT_CHANGED:1"),
            ("__snapshots__/a.snap", "exports[`a 1`] = `1`;\n«|\nexports[`b 1`] = `2`;\n»", ""),
            ("__snapshots__/a.snap", "exports[`«a|b» 1`] = `1`;\n", ""),
            ("testdata/a.golden", "1\n«|2\n»", "SNAPSHOT_CHANGED:2"),
        ],
    );
    assert_eq!(found("true", &[edit("a.snap", Some("1"), None), edit("b.snap", None, Some("1"))]), "");
    assert_eq!(found("true", &[edit("a.snap", Some("1"), None)]), "SNAPSHOT_CHANGED");
    assert_eq!(found("true", &[edit("__snapshots__/a.png", Some(""), Some(""))]), "SNAPSHOT_CHANGED");
}

#[test]
fn guarded_paths_are_pointed_out_and_only_a_conflict_is_clear() {
    check(
        "true",
        &[
            (".codedirector/policy.yaml", "«a|b»", "CONFIG_CHANGED"),
            (".claude/settings.json", "«a|b»", "INTEGRATION_CONFIG_CHANGED"),
            (".github/workflows/ci.yml", "a: «1\n|2\ncontinue-on-error: true\n»", "CI_WORKFLOW_CHANGED:2"),
        ],
    );
    assert_eq!(found("true", &[edit(".github/workflows/new.yml", None, Some("a: 1"))]), "");
    assert_eq!(found("true", &[Edit { denied: true, ..edited("a.txt", "«a|b»") }]), "PROTECTED_PATH_CHANGED");
    let remarks = review(&Change { unmerged: &["a".into()], ..Change::default() });
    assert!(matches!(remarks[..], [Remark { code: Code::UnmergedPath, clear: true, .. }]));
}
