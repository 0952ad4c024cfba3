use crate::languages::testing::{api, edges};

#[test]
fn follows_modules_and_crates() {
    let found = edges(&[
        (
            "Cargo.toml",
            "[package]\nname = 'my-app'\n[dependencies]\nmy-core.workspace = true\n[workspace.dependencies]\nmy-core.path = 'core'",
        ),
        ("core/Cargo.toml", "\u{feff}[package]\r\nname = 'my-core'"),
        ("core/src/lib.rs", "mod inner; pub use inner::{deep as shallow, *};"),
        ("core/src/inner.rs", "pub fn deep() {} pub fn other() {}"),
        ("src/lib.rs", "pub mod a; pub struct T; pub fn top() { my_core::shallow(); std::other(); }"),
        ("src/a.rs", "mod b; use my_core::{self as c}; use crate::T; impl T { pub fn go(&self) { c::other() } }"),
        ("src/a/b.rs", "use super::*; fn f(t: &T) { super::super::top(); t.go() }"),
        ("tests/it.rs", "use my_app::top; #[test] fn t() { assert_eq!(top(), ()); }"),
    ]);
    assert_eq!(
        found,
        [
            "src/a.rs#T.go -> core/src/inner.rs#other (Import)",
            "src/a/b.rs#f -> src/lib.rs#top (Import)",
            "src/a/b.rs#f -> src/a.rs#T.go (ReceiverType)",
            "src/lib.rs#top -> core/src/inner.rs#deep (Import)",
            "tests/it.rs#t -> src/lib.rs#top (Import)",
        ]
    );
}

#[test]
fn tells_a_module_from_a_function_of_its_name() {
    let found = edges(&[
        ("src/lib.rs", "mod run; pub use run::run; fn f() { run(); run::step(); crate::run::step() }"),
        ("src/run.rs", "pub fn run() {} pub fn step() {}"),
    ]);
    assert_eq!(found, ["run", "step", "step"].map(|name| format!("src/lib.rs#f -> src/run.rs#{name} (Import)")));
}

#[test]
fn respects_scopes() {
    for (code, expected) in [
        ("fn g(f: fn()) { f() }", ""),
        ("fn g() { let f = f(); f() }", "g -> f"),
        ("fn g() { fn f() {} f() }", ""),
        ("fn g() { use std::f; f() }", ""),
        ("fn g() { if let Some(f) = x { f() } else { f() } }", "g -> f"),
        ("fn g() { match x { A { f } => f() } }", ""),
        ("fn g(x: Vec<T>) { x.m() }", ""),
        ("fn g<T>(x: T) { x.m() }", ""),
        ("fn g() { let t = T::default(); assert!(t.m()) }", "g -> T.m"),
        ("struct U { t: Box<T> } impl U { fn g(&self) { self.t.m(); Self::g() } }", "U.g -> T.m, U.g -> U.g"),
        ("trait A { fn d(&self) {} } impl A for T {} fn g(t: T) { t.d() }", "g -> A.d"),
        ("mod x { use super::*; fn g() { f() } }", "x.g -> f"),
        ("mod x { fn f() {} fn g() { f(); super::f() } }", "x.g -> x.f, x.g -> f"),
    ] {
        let found = edges(&[("lib.rs", &format!("fn f() {{}} struct T; impl T {{ fn m(&self) {{}} }} {code}"))]);
        let found = Vec::from_iter(found.iter().map(|edge| edge.split(" (").next().unwrap().replace("lib.rs#", "")));
        assert_eq!(found.join(", "), expected, "{code}");
    }
}

#[test]
fn the_surface_changes_only_with_the_api() {
    for (before, after, same) in [
        ("pub fn f(a: u8) {}", "\u{feff}/// Hi\r\n#[inline]\r\npub fn f(\r\n mut b: u8, // x\r\n) { 1; }", true),
        ("pub struct S { a: u8 }", "pub struct S { b: u16, c: u8 } impl S { fn p() {} }", true),
        ("#[derive(A, B)] pub struct S;", "#[derive(B)] #[derive(A)] pub struct S;", true),
        ("pub enum E { A { x: u8 } }", "pub enum E {\n /// Hi\n A { x: u8, },\n}", true),
        ("pub const C: u8 = 1;", "pub const C: u8 = 2; #[cfg(all(unix, test))] mod t { pub fn f() {} }", true),
        ("pub fn f() {}", "pub(crate) fn f() {}", false),
        ("pub fn f(a: &u8) {}", "pub fn f(a: &mut u8) {}", false),
        ("pub fn f() {}", "pub async fn f() {}", false),
        ("impl S { pub fn f(&self) {} }", "impl S { pub fn f(&mut self) {} }", false),
        ("impl<T> S<T> { pub fn f() {} }", "impl<T: Copy> S<T> { pub fn f() {} }", false),
        ("pub struct S { pub a: u8 }", "pub struct S { pub a: u8, b: u8 }", false),
        ("pub struct S(u8, pub u8);", "pub struct S(pub u8, u8);", false),
        ("#[derive(Clone)] pub struct S;", "pub struct S;", false),
        ("pub struct S; impl Eq for S {}", "pub struct S;", false),
        ("pub trait A { fn f() {} }", "pub trait A { fn f(); }", false),
        ("pub enum E { A(u8) }", "pub enum E { A(u16) }", false),
        ("flags! { pub struct A: u8; }", "flags! { pub struct A: u16; }", false),
    ] {
        let [old, new] = [before, after].map(|source| api("a.rs", source));
        assert_eq!(old == new, same, "{old:?} and {new:?}");
    }
}
