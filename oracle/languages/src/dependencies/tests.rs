use super::*;

/// The answer for the first of `files`, each a name, the old text and the new. An empty text is an absent file.
fn judged(files: &[(&str, &str, &str)]) -> String {
    let all = BTreeMap::from_iter(files.iter().map(|(name, old, new)| {
        let path = RepoPath::new(*name);
        let format = format_of(&path).unwrap();
        let [before, after] = [old, new]
            .map(|text| if text.is_empty() { Some(Packages::default()) } else { format.parse(text.as_bytes()) });
        (path, Manifest { format, existed: !old.is_empty(), exists: !new.is_empty(), before, after })
    }));
    format!("{:?}", answers(&all).iter().find(|(path, _)| path.to_string() == files[0].0).unwrap().1)
}

/// Each depends on `dep` 1.2.3, and 0.1.0 is a version that is not a dependency's.
const FILES: &[(&str, &str)] = &[
    ("a/package.json", r#"{"name":"app","version":"0.1.0","dependencies":{"dep":"^1.2.3"}}"#),
    ("package-lock.json", r#"{"packages":{"":{"version":"0.1.0"},"node_modules/dep":{"version":"1.2.3"}}}"#),
    ("npm-shrinkwrap.json", r#"{"version":"0.1.0","dependencies":{"dep":{"version":"1.2.3"}}}"#),
    ("pnpm-lock.yaml", "lockfileVersion: '9.0'\npackages:\n  dep@1.2.3:\n    resolution: {integrity: sha512-a}\n"),
    ("yarn.lock", "# yarn lockfile v1\n\n\"dep@^1\", dep@^1.1:\n  version \"1.2.3\"\n  integrity sha512-a\n"),
    ("b/yarn.lock", "__metadata:\n  version: 8\n\"dep@npm:^1\":\n  version: 1.2.3\n  resolution: \"dep@npm:1.2.3\"\n"),
    (
        "Cargo.toml",
        "[dependencies]\nown = { path = 'own', version = '0.1.0' }\n[target.'cfg(unix)'.dependencies]\ndep = '1.2.3'\n",
    ),
    (
        "Cargo.lock",
        "[[package]]\nname = 'app'\nversion = '0.1.0'\n[[package]]\nname = 'dep'\nversion = '1.2.3'\nsource = 'registry+r'\n",
    ),
    (
        "uv.lock",
        "[[package]]\nname = 'app'\nversion = '0.1.0'\nsource = { editable = '.' }\n[[package]]\nname = 'dep'\nversion = '1.2.3'\nsource = { registry = 'r' }\n",
    ),
    ("poetry.lock", "[[package]]\nname = 'dep'\nversion = '1.2.3'\n[metadata]\ncontent-hash = '0.1.0'\n"),
    ("pyproject.toml", "[project]\nname = 'app'\nversion = '0.1.0'\ndependencies = ['dep >= 1.2.3']\n"),
    ("requirements/dev.txt", "# for 0.1.0\ndep==1.2.3 \\\n  --hash=sha256:a\n"),
    ("go.mod", "module app\nretract v0.1.0\nrequire (\n\texample.com/dep v1.2.3 // indirect\n)\n"),
    (
        "Package.swift",
        "// 0.1.0\nlet p = Package(dependencies: [.package(url: \"https://example.com/dep.git\", from: \"1.2.3\")])",
    ),
    ("Package.resolved", r#"{"originHash":"0.1.0","pins":[{"identity":"dep","state":{"version":"1.2.3"}}]}"#),
    ("Podfile", "platform :ios, '0.1.0'\ntarget 'App' do\n  pod 'dep', '~> 1.2.3'\nend\n"),
    (
        "Podfile.lock",
        "PODS:\n  - own (0.1.0):\n    - dep\n  - dep (1.2.3)\nEXTERNAL SOURCES:\n  own:\n    :path: ../\n",
    ),
    ("Cartfile", "github \"o/dep\" ~> 1.2.3 # 0.1.0\n"),
];

#[test]
fn each_format_names_the_package_and_lets_the_rest_change() {
    for (name, text) in FILES {
        let upgraded = judged(&[(name, text, &text.replace("1.2.3", "4.5.6"))]);
        assert!(
            ["Differs(\"changed", "dep", "1.2.3", "4.5.6"].iter().all(|part| upgraded.contains(part)),
            "{name}: {upgraded}"
        );
        let resaved = format!("\u{feff}{}", text.replace("0.1.0", "0.2.0").replace('\n', "\r\n"));
        assert_eq!(judged(&[(name, text, &resaved)]), "Same", "{name}");
        assert!(judged(&[(name, text, "")]).starts_with("Differs(\"deleted"), "{name}");
    }
}

#[test]
fn edge_cases_get_their_answers() {
    for (name, old, new, expected) in [
        ("package.json", "", "{}", "Same"),
        ("package.json", "{}", "{", "Unknown"),
        ("setup.py", "a", "b", "Unknown"),
        ("Podfile", "pod 'a'", "pod 'a'\nload 'more.rb'", "Unknown"),
        ("Package.swift", "let v = \"1\"; .package(from: v)", "let v = \"2\"; .package(from: v)", "Unknown"),
        ("requirements.txt", "A_b>=1,<2\nc", "c\na-b <2, >=1", "Same"),
        ("requirements.txt", "c", "c\n-i https://me:pw@example.com", "added -i https://example.com"),
        ("Cargo.toml", "[dependencies]\na = '1'", "[dependencies.a]\nversion = '1'", "Same"),
        ("Cargo.toml", "[dependencies]\na = '1'", "[dependencies.a]\nversion = '1'\ngit = 'g'", "another source"),
        ("go.sum", "a v1 h1:a", "a v1 h1:a\nb v1 h1:b", "Same"),
        ("go.sum", "a v1 h1:a", "a v1 h1:b", "another source"),
    ] {
        let answer = judged(&[(name, old, new)]);
        assert!(answer.contains(expected), "{name} {new}: {answer}");
    }
}

#[test]
fn a_workspace_may_bump_its_members() {
    let (user, member) = (r#"{"dependencies":{"a":"^0.1.0"}}"#, r#"{"name":"a","version":"0.1.0"}"#);
    let [new_user, new_member] = [user, member].map(|text| text.replace("0.1.0", "0.2.0"));
    assert_eq!(judged(&[("package.json", user, &new_user), ("a/package.json", member, &new_member)]), "Same");
}

#[test]
fn a_first_lockfile_may_hold_only_what_was_declared() {
    let lock = r#"{"packages":{"node_modules/dep":{"dependencies":{"b":"1"}},"node_modules/b":{"version":"1"}}}"#;
    let declared = (FILES[0].0, FILES[0].1, FILES[0].1);
    assert_eq!(judged(&[("package-lock.json", "", lock), declared]), "Generated");
    assert!(judged(&[("package-lock.json", "", &lock.replace("/b", "/c")), declared]).contains("appeared: added c 1"));
}
