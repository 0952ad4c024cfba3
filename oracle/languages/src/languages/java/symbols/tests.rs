use crate::languages::testing::{edges, surface};

#[test]
fn java_calls_follow_imports_and_types() {
    let library = [
        (
            "src/main/java/org/shop/Cart.java",
            "package org.shop; public class Cart { public void add() {} public void add(int n) {} public static Cart of() {} public record Line(Cart cart) { void sum() {} } }",
        ),
        ("src/main/java/org/shop/Own.java", "package org.shop; public class Own { static void go(int wrong) {} }"),
        ("src/main/java/org/app/Own.java", "package org.app; class Own { static void run() {} }"),
    ];
    for (imports, body, expected) in [
        ("import org.shop.*;", "void f() { Own.run(); Own.go(1); }", "Own.run"),
        ("import org.shop.Cart;", "void f() { var c = new Cart(); c.add(1); }", "Cart Cart.add"),
        ("import org.shop.*;", "Cart c; void f(String c) { this.c.add(); c.add(); }", "Cart.add"),
        ("import static org.shop.Cart.of;", "void f() { of().add(); }", "Cart.of Cart.add"),
        ("import static org.shop.Cart.*;", "void f(Line l) { l.sum(); l.cart(); }", "Cart.Line.sum Cart.Line.cart"),
        ("", "void f() { org.shop.Cart.of(); }", "Cart.of"),
        ("import org.shop.Cart;", "class B extends Cart { void f() { add(); super.add(); } }", "Cart.add Cart.add"),
        ("", "int n = g(); int g() { new Thread() { int g() { return g(); } }; }", "A.g"),
        ("import other.Cart;", "void f(Cart c) { c.add(); }", ""),
    ] {
        let source = format!("\u{feff}package org.app;\r\n{imports}\r\nclass A {{ {body} }}");
        let found = edges(&[&library[..], &[("src/test/java/org/app/A.java", &source)]].concat());
        let callees = Vec::from_iter(found.iter().map(|edge| edge.rsplit(['#', ' ']).nth(1).unwrap()));
        assert_eq!(callees.join(" "), expected, "{source}");
    }
}

#[test]
fn java_surfaces_change_only_with_the_api() {
    for (before, after, same) in [
        (
            "class A { public int f(int a) { return 1; } }",
            "class A { private int x; @Override public int f(final int a /* why */) { return 2; } }",
            true,
        ),
        ("class A { public int x = 1, y; }", "class A { public int y; public int x = 2; }", true),
        ("public class A {}", "public class A { public A() {} }", true),
        ("class A {}", "class A { private A() {} }", false),
        ("class A { public void f() {} }", "class A { protected void f() {} }", false),
        ("class A { void f() {} }", "class A { void f() throws E {} }", false),
        ("class A { void f(int a) {} void f() {} }", "class A { void f(long a) {} void f() {} }", false),
        ("class A { static class B { int x; } }", "class A { static class B { final int x; } }", false),
        ("record A(int x, int y) {}", "record A(int y, int x) {}", false),
        ("enum A { X, Y }", "enum A { X }", false),
    ] {
        let [old, new] = [before, after].map(|source| surface("A.java", source, "A"));
        assert_eq!(old == new, same, "{old:?} {new:?}");
    }
}
