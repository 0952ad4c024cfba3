use crate::languages::testing::{api, edges};

#[test]
fn follows_targets() {
    let manifest = r#"let package = Package(name: "P", targets: [.target(name: "Core", path: "lib/core")])"#;
    let found = edges(&[
        ("Package.swift", manifest),
        ("lib/core/A.swift", "public struct T {}\npublic func f() {}\npublic func own() {}"),
        ("lib/core/B.swift", "extension T: P, Q { func m() { f() } }"),
        ("Sources/App/A.swift", "import Core\nfunc g(t: T) { t.m(); own() }"),
        ("Sources/App/B.swift", "func own() {}"),
        ("Sources/Other/A.swift", "func h() { f() }"),
    ]);
    assert_eq!(
        found,
        [
            "Sources/App/A.swift#g -> lib/core/B.swift#T+P&Q.m (ReceiverType)",
            "Sources/App/A.swift#g -> Sources/App/B.swift#own (Import)",
            "lib/core/B.swift#T+P&Q.m -> lib/core/A.swift#f (Import)",
        ]
    );
}

#[test]
fn follows_folders_without_a_manifest() {
    let found = edges(&[
        ("ios/App/Models/A.swift", "func f() {}"),
        ("ios/App/Views/B.swift", "func g() { f() }"),
        ("ios/AppTests/C.swift", "@testable import App\nfunc t() { XCTAssertNil(g()) }"),
    ]);
    assert_eq!(
        found,
        [
            "ios/App/Views/B.swift#g -> ios/App/Models/A.swift#f (Import)",
            "ios/AppTests/C.swift#t -> ios/App/Views/B.swift#g (Import)",
        ]
    );
}

#[test]
fn respects_scopes() {
    for (code, expected) in [
        ("func g(_ f: () -> Void) { f() }", ""),
        ("func g() { let f = f(); f() }", "g -> f"),
        ("func g() { guard let f = x else { return }\n f() }", ""),
        ("func g() { xs.map { f in f() } }", ""),
        ("func g() { for f in xs { f() } }", ""),
        ("func g() { let x = 1 + f(); let y: X = .f() }", "g -> f"),
        ("func g(x: [T]) { x.m() }", ""),
        ("func g() { let t = T(); t.m() }", "g -> T, g -> T.m"),
        ("class U: T { var t: T?\n func g() { t?.m(); super.m(); m() } }", "U.g -> T.m, U.g -> T.m, U.g -> T.m"),
        ("extension T {}\nextension T { func g() { self.m() } }", "T+extension2.g -> T.m"),
    ] {
        let found = edges(&[("a.swift", &format!("func f() {{}}\nclass T {{ func m() {{}} }}\n{code}"))]);
        let found = Vec::from_iter(found.iter().map(|edge| edge.split(" (").next().unwrap().replace("a.swift#", "")));
        assert_eq!(found.join(", "), expected, "{code}");
    }
}

#[test]
fn the_surface_changes_only_with_the_api() {
    for (before, after, same) in [
        ("func f(a: Int = 1) {}", "\u{feff}/// Hi\r\ninternal func f(\r\n a b: Int = 2 // x\r\n) { g() }", true),
        ("public struct S {}", "public struct S { func helper() {} }", true),
        ("struct S { var a = 1 }", "struct S { var a = 2\n private func p() {} }", true),
        ("public struct S {}\nextension S: P {}", "public struct S {}\nextension S: P { func helper() {} }", true),
        ("var a: Int { 1 }", "var a: Int { get { 2 } }", true),
        ("public extension S { func f() {} }", "extension S { public func f() {} }", true),
        ("func f(a: Int) {}", "func f(b a: Int) {}", false),
        ("func f(a: Int = 1) {}", "func f(a: Int) {}", false),
        ("func f() {}", "func f() throws {}", false),
        ("func f() throws {}", "func f() async throws {}", false),
        ("func f() -> Int? {}", "func f() -> Int {}", false),
        ("func f() -> Int! {}", "func f() -> Int {}", false),
        ("open class C {}", "public class C {}", false),
        ("struct S { init() {} }", "struct S { init?() {} }", false),
        ("struct S { var a = 1 }", "struct S { var a = 1.5 }", false),
        ("struct S { var a: Int = 1 }", "struct S { var a: Int }", false),
        ("struct S { var a: Int }", "struct S { private(set) var a: Int }", false),
        ("var a: Int { 1 }", "var a: Int { get { 1 } set {} }", false),
        ("public protocol P { var a: Int { get } }", "public protocol P { var a: Int { get set } }", false),
        ("public protocol P { func f() }", "public protocol P {}", false),
        ("public enum E { case a(Int) }", "public enum E { case a(String) }", false),
        ("public struct S {}\nextension S: P {}", "public struct S {}", false),
        ("extension S where T: P { func f() {} }", "extension S { func f() {} }", false),
    ] {
        let [old, new] = [before, after].map(|source| api("a.swift", source));
        assert_eq!(old == new, same, "{old:?} and {new:?}");
    }
}
