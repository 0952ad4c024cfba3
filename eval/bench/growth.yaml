# Files that grow. Each is a list of texts, of which the second, the fourth and so on are repeated to fill it.
# `§` stands for the number of the repetition, and `¤` for a digit that the work changes.
src/functions.js: ["", "export function f§(a) {\n  if (a === §) { return ¤; }\n  return g(a) + §;\n}\n", ""]
src/wrapped.js: ["!function () {\n", "function f§(a) { return a === § ? ¤ : 0; }\non('test', f§);\n", "}();\n"]
src/object.js: ["export const all = {\n", "  k§: (a) => a + ¤,\n  v§: 'text ¤',\n", "};\n"]
src/arguments.js: ["export function f() {\n  return g(\n", "    'test', h(§, ¤),\n", "  );\n}\n"]
src/string.js: ["export function f(a) {\n  return `\n", "line\\t§ ¤\n", "${a}` + '", "\\t§", "';\n}\n"]
src/comments.js: ["", "// eslint-disable-next-line §: ¤\n", "export function f() { return ¤; }\n"]
src/class.ts: ["export class A {\n", "  /** Step §. */\n  m§(a: number, b¤: string): number { return a + §; }\n", "}\n"]
src/pattern.ts: ["export const {\n", "  p§, q¤§,\n", "}: {\n", "  p§: number,\n", "} = g();\n"]
test/tests.test.js: ["", "test('case §', () => {\n  assert.equal(f(§), ¤);\n});\n", ""]
test/assertions.test.js: ["test('all', () => {\n", "  expect(f(§)).toBe(¤);\n", "});\n"]
test/table.test.js: ["const rows = {\n", "  k§: [§, ¤],\n", "};\n", "test('case §', () => {\n  assert.ok(f(rows.k§));\n});\n", ""]
test/literal.test.js: ["const text = '", "line § ¤ ", "';\n", "test('case §', () => {\n  assert.ok(f(text, §));\n});\n", ""]
test/hollow.test.js: ["function prepare(a) {\n", "  h§(a, ¤);\n", "}\n", "test('case §', () => {\n  prepare(§);\n});\n", ""]
test/helper.test.js: ["function check(a) {\n", "  assert.equal(g(a, §), ¤);\n  h§();\n", "}\n", "test('case §', () => {\n  check(§);\n});\n", ""]

src/functions.py: ["", "# Step §.\ndef f§(a):\n    if a == §:\n        return ¤\n    return g(a) + §\n", ""]
src/class.py: ["class A:\n", "    def m§(self, a, b¤):\n        return a + §\n", ""]
src/dictionary.py: ["ALL = {\n", "    'k§': [§, ¤],\n", "}\n"]
src/tuple.py: ["(\n", "    Name§,\n", ") = (\n", "    ¤,\n", ")\n"]
src/body.py: ["def f(a):\n    try:\n", "        a = g(a, §, ¤)\n", "    except Exception:\n        pass\n"]
tests/test_tests.py: ["", "def test_§():\n    assert f(§) == ¤\n", ""]
tests/test_assertions.py: ["class TestAll(TestCase):\n    def test_all(self):\n", "        self.assertEqual(f(§), ¤)\n", ""]

src/functions.rs: ["", "/// Step §.\npub fn f§(a: u32) -> u32 {\n    if a == § { ¤ } else { g(a) }\n}\n", ""]
src/methods.rs: ["pub struct A {\n", "    pub v§: u8,\n", "}\nimpl A {\n", "    pub fn m§(&self, b¤: u8) -> u8 { self.v§ + ¤ }\n", "}\n"]
src/arms.rs: ["pub fn f(a: u32) -> u32 {\n    match a {\n", "        § => ¤,\n", "        _ => 0,\n    }\n}\n"]
src/inline.rs: ["pub fn f(a: u32) -> u32 { a }\n", "#[test]\nfn case_§() {\n    assert_eq!(f(§), ¤);\n}\n", ""]
tests/assertions.rs: ["#[test]\nfn all() {\n", "    assert_eq!(f(§), ¤);\n", "}\n"]

src/functions.go: ["package a\n", "// Step §.\nfunc F§(a int) int {\n\tif a == § {\n\t\treturn ¤\n\t}\n\treturn g(a)\n}\n", ""]
src/map.go: ["package a\nvar All = map[string]int{\n", "\t\"k§\": ¤,\n", "}\nconst (\n", "\tC§ = ¤\n", ")\n"]
src/names.go: ["package a\nconst ", "C§,\n\t", "Z = ", "¤,\n\t", "0\nvar ", "V§,\n\t", "Y struct {\n", "\tF§ int\n", "}\n"]
src/tests_test.go: ["package a\n", "func Test§(t *testing.T) {\n\tif f(§) != ¤ {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n", ""]
src/subtests_test.go: ["package a\nfunc TestAll(t *testing.T) {\n", "\tt.Run(\"§\", func(t *testing.T) { assert.Equal(t, ¤, f(§)) })\n", "}\n"]

src/Methods.java: ["public class Methods {\n", "  /** Step §. */\n  public int m§(int a) {\n    if (a == §) { return ¤; }\n    return g(a);\n  }\n", "}\n"]
src/Fields.java: ["public class Fields {\n  public static final int A = 0\n", "    , C§ = ¤\n", "  ;\n  int[] all = {\n", "    §, ¤,\n", "  };\n}\n"]
src/test/TestsTest.java: ["", "import a.B§;\n", "class TestsTest {\n", "  @Test void case§() {\n    assertEquals(\"why\", ¤, f(§));\n  }\n", "}\n"]

src/Functions.kt: ["", "fun f§(a: Int): Int {\n    if (a == §) { return ¤ }\n    return g(a)\n}\n", ""]
src/Arguments.kt: ["val all = listOf(\n", "    \"k§\" to ¤,\n", ")\n"]
src/test/TestsTest.kt: ["class TestsTest {\n", "    @Test fun case§() {\n        assertEquals(¤, f(§))\n    }\n", "}\n"]

src/functions.c: ["", "/* Step §. */\nint f§(int a) {\n  if (a == §) { return ¤; }\n  return g(a);\n}\n", ""]
src/array.c: ["int all[][2] = {\n", "  {§, ¤},\n", "};\nenum E {\n", "  E§ = ¤,\n", "};\n"]
src/class.cpp: ["class A {\n public:\n", "  int m§(int a, int b¤) { return a + §; }\n", "};\n"]
tests/tests_test.cpp: ["", "TEST(All, Case§) {\n  EXPECT_EQ(f(§), ¤);\n}\nTEST_CASE(\"case §\") {\n  REQUIRE(f(§) == ¤);\n}\n", ""]

src/Methods.cs: ["public class Methods {\n", "  public int M§(int a) {\n    if (a == §) { return ¤; }\n    return G(a);\n  }\n", "}\n"]
src/Array.cs: ["public class Array {\n  int[] all = {\n", "    §, ¤,\n", "  };\n}\n"]
tests/TestsTests.cs: ["public class TestsTests {\n", "  [Fact] public void Case§() {\n    Assert.Equal(¤, F(§));\n  }\n", "}\n"]

lib/methods.rb: ["class A\n", "  # Step §.\n  def m§(a)\n    return ¤ if a == §\n    g(a)\n  end\n  private :m§\n", "end\n"]
lib/hash.rb: ["ALL = {\n", "  'k§' => [§, ¤],\n", "}\n"]
spec/tests_spec.rb: ["describe 'all' do\n", "  it 'case §' do\n    expect(f(§)).to eq(¤)\n  end\n", "end\n"]

src/Methods.php: ["<?php\nclass Methods {\n", "  public function m§($a) {\n    if ($a == §) { return ¤; }\n    return g($a);\n  }\n", "}\n"]
src/array.php: ["<?php\n$all = [\n", "  'k§' => [§, ¤],\n", "];\n"]
tests/TestsTest.php: ["<?php\nclass TestsTest extends TestCase {\n", "  public function test§() {\n    $this->assertSame(¤, f(§));\n  }\n", "}\n"]

Sources/Methods.swift: ["public class A {\n", "  /// Step §.\n  public func m§(a: Int) -> Int { return g(a) + ¤ }\n", "}\n"]
