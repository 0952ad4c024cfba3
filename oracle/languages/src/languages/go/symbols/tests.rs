use crate::languages::testing::{edges, surface};

#[test]
fn go_calls_follow_modules_and_types() {
    let library = [
        ("go.work", "use (\r\n\t./app // ours\r\n\t./lib\r\n)\r\n"),
        ("app/go.mod", "\u{feff}module example.org/app\n"),
        ("lib/go.mod", "module \"example.org/lib/v2\"\n"),
        (
            "lib/a.go",
            "package lib\ntype Base struct{}\ntype Cart struct{ *Base; Next *Cart }\nfunc New() *Cart { return nil }\n",
        ),
        ("lib/b.go", "package lib\nfunc (b *Base) Add() {}\n"),
        ("app/own.go", "package app\nfunc Own() {}\n"),
    ];
    for (source, expected) in [
        ("package app\nfunc f() { Own() }", "own.go#Own"),
        ("package app\nfunc f() { { Own := g; Own() }; Own() }", "own.go#Own"),
        ("package app_test\nfunc f() { Own() }", ""),
        ("package app_test\nimport \"example.org/app\"\nfunc f() { app.Own() }", "own.go#Own"),
        (
            "package app\nimport \"example.org/lib/v2\"\nfunc f() { lib := lib.New(); lib.Add() }",
            "a.go#New b.go#Base.Add",
        ),
        ("package app\nimport . \"example.org/lib/v2\"\nfunc f(c *Cart) { c.Next.Add() }", "b.go#Base.Add"),
        ("package app\nimport \"other.org/lib\"\nfunc f() { lib.New() }", ""),
    ] {
        let found = edges(&[&library[..], &[("app/x_test.go", &format!("{source}\n"))]].concat());
        let callees = Vec::from_iter(found.iter().map(|edge| edge.rsplit(['/', ' ']).nth(1).unwrap()));
        assert_eq!(callees.join(" "), expected, "{source}");
    }
}

#[test]
fn go_surfaces_change_only_with_the_api() {
    for (name, before, after, same) in [
        ("A", "func A(a, b int) (n int) { return 1 }", "func A(\na int, // why\nb int,\n) int { return 2 }", true),
        ("A", "func A(a int) {}", "func A(a ...int) {}", false),
        ("A", "func A[T any]() {}", "func A[T comparable]() {}", false),
        ("A.M", "func (a A) M() {}", "func (b A) M() {}", true),
        ("A.M", "func (a A) M() {}", "func (a *A) M() {}", false),
        ("A", "type A struct{ X int }", "type A struct {\nX int\ny int\n}", true),
        ("A", "type A struct{ X int `json:\"x\"` }", "type A struct{ X int }", false),
        ("A", "type A struct{ b }\nfunc (b) M() {}\ntype b int", "type A struct{ b }\ntype b int", false),
        ("A", "type A interface{ M() }", "type A interface{ M(); m() }", false),
        ("A", "const (\nZ T = iota\nA\n)", "const (\nZ U = iota\nA\n)", false),
        ("A", "var A = 1", "var A = \"1\"", false),
    ] {
        let [old, new] = [before, after].map(|source| surface("a.go", &format!("package a\n{source}\n"), name));
        assert_eq!(old == new, same, "{old:?} {new:?}");
    }
}
