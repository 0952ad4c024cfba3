use crate::languages::testing::{edges, facts, surface};

/// The file's public surface.
fn api(path: &str, source: &str) -> Vec<String> {
    let facts = facts(path, source);
    let symbols = facts.symbols.into_iter().filter(|it| it.exported).map(|it| it.surface);
    let mut lines =
        Vec::from_iter(symbols.chain(facts.imports.iter().filter(|it| it.public).map(|it| format!("{it:?}"))));
    lines.sort();
    lines
}

#[test]
fn api_changes_show() {
    for (source, old, new) in [
        ("export const f = () => 1", "1", "'1'"),
        ("export const f = (a) => a", "(a)", "(a, b)"),
        ("export function f(a: number) {}", "export ", ""),
        ("export function f(a: number) {}", "number", "number = 1"),
        ("export default function f() {}", "default ", ""),
        ("export default function (a) {}", "(a)", "()"),
        ("export default class { m(a) {} }", "(a)", "()"),
        ("function f(a) {}\nexport { f as g }", "(a)", "()"),
        ("export class A { protected m() {} }", "protected", "private"),
        ("export class A { constructor(public a: X) {} }", "public", "private"),
        ("export class A { }", "{ }", "{ private constructor() {} }"),
        ("export interface A<in out T> { a: T }", "in out", "out"),
        ("export interface A {\n  <T>(a: T): X\n  <T>(a: T, b: T): Y\n}", "Y", "Z"),
        ("export type A = import('a').B<C>", "'a'", "'b'"),
        ("export type A = `a${B}`", "`a", "`b"),
        ("export type * from './a'", "type ", ""),
        ("export type { A } from './a'", "type ", ""),
        ("export function f(a: A): A\nexport function f(a: B): B\nexport function f(a) {}", "B): B", "B): A"),
        ("export namespace A { export namespace B { export const c: X = 1 } }", "X", "Y"),
        ("export type A = `\\`a${B}`", "`a", "`b"),
        ("export interface A {\n  a: B\n  in: C\n}", "in:", "as:"),
        ("export function f(a) { let as = sql<{ b: B }>`<i>${a}</i>` }", "f(a)", "f()"),
        ("function f(a) {}\nexport default { f }", "(a)", "()"),
        ("function f(a) {}\nmodule.exports = Object.freeze({ f })", "(a)", "()"),
        ("function f() {}\nObject.assign(exports, { f })", "{ f }", "{}"),
        ("export enum A { B = 1 }", "1", "2"),
        ("export const a = { m(b) {} }", "(b)", "()"),
        ("function f(a) {}\nmodule.exports = { f }", "(a)", "()"),
        ("exports.f = function (a) {}", "(a)", "()"),
        ("function A() {}\nA.prototype.m = function (a) {}\nmodule.exports = A", "(a)", "()"),
        ("function global(a) {}", "(a)", "()"),
    ] {
        assert_ne!(api("a.ts", source), api("a.ts", &source.replace(old, new)), "{source}");
    }
}

#[test]
fn bodies_values_and_formatting_do_not_show() {
    for (before, after) in [
        ("export const f = () => 1", "export const f = () => (2);"),
        ("export const a = 1", "export const a = other()"),
        ("export const f = a => a", "\u{feff}// Why.\r\nexport const f = (\r\n  a,\r\n) => g(a);\r\n"),
        ("export type A = 'a' | { b: B, c: C }", "export type A =\n  | \"a\"\n  | {\n b: B // b\n c: C;\n};"),
        ("export function f(a = 1) { g() }", "function f(a = 2) {}\nexport { f }"),
        ("export class A { a() {} b() {} }", "export class A { #c = 1; public b() {} private d() {} a() { e() } }"),
        (
            "export interface A<out T> { <U>(): X; <V>(): Y }",
            "export interface A<\n out T\n> {\n <U>(): X\n <V>(): Y\n}",
        ),
    ] {
        assert_eq!(api("a.ts", before), api("a.ts", after));
    }
    assert_eq!(surface("a.d.ts", "declare class A { m<T>(a?: T): void }", "A.m"), ["m<T>(a?: T): void"]);
}

#[test]
fn imports_are_followed() {
    let target = "export function f() {}\nexport default function d() {}";
    for (code, callee) in [
        ("import { f as g } from '../lib/src/x.js'; g()", "f"),
        ("import * as x from '../lib/src'; x.f()", "f"),
        ("import g from '../lib/src/x'; <g.A />; g()", "d"),
        ("import { all } from '@my/lib'; all.f()", "f"),
        ("import { D } from '@my/lib'; <D />", "d"),
        ("import { f } from '@my/lib/x'; f()", "f"),
        ("import { f } from '~/x'; f()", "f"),
        ("import { f } from 'src/x'; f()", "f"),
        ("const { f: g } = require('~/x'); g()", "f"),
        ("it('', async () => { const { f: g } = await import('~/x'); g() })", "f"),
    ] {
        let found = edges(&[
            (
                "tsconfig.base.json",
                "\u{feff}{ // c\n\"compilerOptions\": {\"baseUrl\": \"lib/\", \"paths\": {\"~/*\": [\"src/*\"],}}}",
            ),
            ("app/tsconfig.json", r#"{"extends": "../tsconfig.base"}"#),
            (
                "lib/package.json",
                r#"{"name": "@my/lib", "exports": {".": {"import": "./dist/index.mjs"}, "./*": "./dist/esm/*.js"}}"#,
            ),
            (
                "lib/src/index.ts",
                "export * from './a'\nexport * from './x'\nexport * as all from './x'\nexport { default as D } from './x'",
            ),
            ("lib/src/a.ts", "function f() {}\nexport {}"),
            ("lib/src/x.ts", target),
            ("app/main.tsx", code),
        ]);
        assert_eq!(found, [format!("app/main.tsx#<toplevel> -> lib/src/x.ts#{callee} (Import)")], "{code}");
    }
}

#[test]
fn commonjs_exports_are_followed() {
    let found = edges(&[
        ("a.js", "module.exports = class { run() {} }"),
        ("b.cjs", "function f() {}\nmodule.exports = { g: f, h() {} }"),
        ("c.js", "const A = require('./a'), b = require('./b.cjs')\nexports.m = () => { new A().run(); b.g(); b.h() }"),
    ]);
    let callees = ["a.js#default (Import)", "a.js#default.run (ReceiverType)", "b.cjs#f (Import)", "b.cjs#h (Import)"];
    assert_eq!(
        std::collections::BTreeSet::from_iter(found),
        callees.map(|callee| format!("c.js#m -> {callee}")).into()
    );
}

#[test]
fn only_known_receivers_and_unshadowed_names_give_edges() {
    for (member, callee) in [
        ("m(a: A | null) { a?.run() }", Some("A.run")),
        ("m() { const a = new A(); return () => a.run() }", Some("A.run")),
        ("constructor(private a: A) {} m() { this.a.run() }", Some("A.run")),
        ("m() { this.run() }", Some("A.run")),
        ("m() { super.run() }", Some("A.run")),
        ("m() { { const f = 1 } f() }", Some("f")),
        ("m({ f }) { f() }", None),
        ("m() { f(); function f() {} }", None),
        ("m() { for (const f of []) f() }", None),
        ("m() { if (1) { var f } f() }", None),
        ("m(a) { a.run() }", None),
        ("m<A>(a: A) { a.run() }", None),
        ("m() { return function () { this.run() } }", None),
    ] {
        let found = edges(&[(
            "a.ts",
            &format!("function f() {{}}\nclass A {{ run() {{}} }}\nclass B extends A {{ {member} }}"),
        )]);
        let found = found.iter().filter_map(|edge| edge.strip_prefix("a.ts#B.m -> a.ts#")?.split(' ').next());
        assert_eq!(Vec::from_iter(found.filter(|name| *name != "A")), Vec::from_iter(callee), "{member}");
    }
}
