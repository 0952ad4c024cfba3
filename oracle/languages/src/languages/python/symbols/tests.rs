use crate::languages::testing::{edges, surface};

#[test]
fn python_calls_follow_imports_and_types() {
    let library = [
        ("src/shop/__init__.py", "from .cart import *\nfrom . import tax\n"),
        ("src/shop/cart.py", "class Cart:\n    def add(self): ...\ndef make(): ...\n"),
        ("src/shop/tax.py", "def rate(): ...\n"),
        ("src/space/deep.py", "__all__ = ['dig']\ndef dig(): ...\ndef make(): ...\n"),
    ];
    for (source, expected) in [
        ("from shop import make as m\nm()", "cart.py#make"),
        ("\u{feff}import shop\r\nshop.tax.rate()\r\n", "tax.py#rate"),
        ("import space.deep\nspace.deep.dig()", "deep.py#dig"),
        ("from space import deep\ndeep.dig()", "deep.py#dig"),
        ("try:\n    from shop.tax import rate\nexcept ImportError:\n    pass\nrate()", "tax.py#rate"),
        ("def f():\n    from shop import make\n    make()\ndef g():\n    make()", "cart.py#make"),
        ("from shop import Cart\ndef f(c: 'Cart | None'):\n    c.add()", "cart.py#Cart.add"),
        ("from shop import Cart\nclass A(Cart):\n    def add(self):\n        super().add()", "cart.py#Cart.add"),
        ("import shop\nclass A:\n    c: shop.Cart\n    def f(self):\n        self.c.add()", "cart.py#Cart.add"),
        ("from shop import make\ndef f(make):\n    make()", ""),
        ("from shop.cart import *\nfrom space.deep import *\nmake()", "cart.py#make"),
        ("from shop import make\nx = [make() for make in y]", ""),
        ("from elsewhere import make\nmake()\ndef f(x):\n    x.add()", ""),
    ] {
        let found = edges(&[&library[..], &[("app.py", source)]].concat());
        let callees = Vec::from_iter(found.iter().map(|edge| edge.rsplit(['/', ' ']).nth(1).unwrap()));
        assert_eq!(callees.join(" "), expected, "{source}");
    }
}

#[test]
fn python_surfaces_change_only_with_the_api() {
    for (before, after, same) in [
        ("def A(a, b: 'T'=1): return 1", "def A(\n  a,  # why\n  b: \"T\" = 2,\n):\n  return 2", true),
        ("class _B:\n  def x(s): ...\nclass A(_B): ...", "class _B: ...\nclass A(_B): ...", false),
        ("def A(a, b=1): ...", "def A(a, b): ...", false),
        ("def A(a, b): ...", "def A(a, *, b): ...", false),
        ("def A(): ...", "async def A(): ...", false),
        ("@overload\ndef A(a: int): ...\ndef A(a): ...", "@overload\ndef A(a: str): ...\ndef A(a): ...", false),
        ("class A:\n  def x(s): ...", "class A:\n  @property\n  def x(s): ...", false),
        ("class A:\n  def x(s): ...", "class A:\n  def _y(s): ...\n  def x(s): s._y()", true),
        ("@dataclass\nclass A:\n  x: int\n  y: int", "@dataclass\nclass A:\n  y: int\n  x: int", false),
        ("class A:\n  x: int = field(default=1)", "class A:\n  x: int = field()", false),
        ("class A(Enum):\n  x, y = 1, 2", "class A(Enum):\n  x, y = 2, 1", false),
        ("class A(Enum):\n  x, y = 1, 2", "class A(Enum):\n  x = 1\n  y = 2", true),
        ("class A(Enum):\n  x, y = range(2)", "class A(Enum):\n  x, y = range(1, 3)", false),
        ("class A:\n  def __init__(s): s.x = 1", "class A:\n  def __init__(s): s.y = 1", false),
    ] {
        assert_eq!(surface("a.py", before, "A") == surface("a.py", after, "A"), same, "{after}");
    }
}
