import pytest

from support.running import assert_cli_error, run_cli, write_files
from support.samples import edit_text
from tunepatch import TunepatchError


def insert_argument(code, name="a.cpp", **keys):
    return edit_text(
        name, code, "source.insert-argument", **{"function": "f", "text": "N", "index": -1, "arity": 2} | keys
    )


@pytest.mark.parametrize(
    "code",
    [
        "f(a, @b);",
        "f(a,\r\n  @b);",
        "x = ns::f<T, 2>(g(a, b), @{1, 2});",
        'return f("a,)\\"", @\',\');',
        'f(R"x(,)" )x", @u8"(");',
        "f(1'000, @0x1'F);",
        "f(a /* , */, // (\n @b);",
        "f(a, @/*last=*/b);",
        "f(f(a, @b), @c);",
        "if (ok && f(a < b, @c)) f(a << 1, @b->c);",
        "f(static_cast<int>(a), @Zero<T>());",
        "f([&](int a, int b) { return a, b; }, @c[1, 2]);",
        "int y = x * f(a, @b); p->f(a, @b); p.template f<T>(a, @b);",
        "#define G(x) f(x, \\\n  @x)",
        "#ifdef X\nf(a, @b);\n#endif\nf(a, @b);",
        "#include <x>\nf(a, @b);",
        "else f(a, @b); switch (x) { case 1: f(a, @b); }",
        'f(a, N, b); f(a, @b); ff(a); f_(a); g(f); /* f(a) */ "f(a)";',
        "void f(int a); T* f(); const std::vector<T>& C<T>::f(int a) {} f(a, @b);",
        "#define f(a) a\nf::f(int a) : b(a) {} f(a, @b);",
        "struct f { f(int*, int*); f(A, B); explicit f(A, B); public: f(A, B) {} }; f(a, @b);",
        "API(int) f(int, float); API(int) f(A, B); void __attribute__((cold)) f(A, B); f(a, @b);",
        "[[nodiscard]] Status f(A, B); T&& f(A, B); template <class T> T* f(A, B); f(a, @b);",
        "namespace n { struct alignas(8) f : B { f(A, B); int x = f(a, @b); }; }",
        'template <class T> void g(struct S s) { f(a, @b); std::ifstream f("x", mode); }',
        "void g() {\n TRACE_ENTRY\n f(1, @2);\n TRACE(x)\n f(a.b, @c);\n emit f(a, @b); }",
        "int g() { return c ? 0 : k * f(a, @b); }",
        "int v[] = {k * f(a, @b), k & f(a, @b)};",
        "void g() { for (; k * f(a, @b);) (void)f(a, @b); ok && f(a, @b); if (x) f(a, @b); }",
        "void g() { f(PREFIX NAME, @1); x = f(list, @int); f(int(a), @b); label: f(a, @b); }",
        "A::A() : f(a, @b) {} B::B() : x{1}, f(a, @b) {}",
        "#define G(x) x * f(x, @x)\nint y;",
    ],
)
def test_argument_is_inserted_in_calls_only(code):
    assert insert_argument(code.replace("@", "")) == code.replace("@", "N, ")


def test_insertion_follows_index_and_spacing():
    assert insert_argument("f(a,b);") == "f(a,N,b);"
    assert insert_argument("f( a, b );", index=0) == "f( N, a, b );"
    assert insert_argument("f(a, b /* c */);", index=2) == "f(a, b, N /* c */);"
    assert insert_argument("f();", index=0, arity=0) == "f(N);"
    assert insert_argument('R"(\n  f(a, b);\n)"', name="a.opencl") == 'R"(\n  f(a, N, b);\n)"'


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("f(a);", "has 1 argument"),
        ("f(pair<A, B>(x));", "ambiguous"),
        ("f(a, b];", "do not match"),
        ("f(a, #\n#if X\n b\n#endif\n);", "preprocessor"),
    ],
)
def test_uncountable_arguments_are_an_error(code, cause):
    with pytest.raises(TunepatchError, match=f"a.cpp:[23]: .*{cause}"):
        insert_argument(f"\n{code}")


def test_call_with_other_extra_arguments_is_reported(tmp_path):
    edit = ["source", "insert-argument", "F", "false", "--index", "-1", "--arity", "2"]
    write_files(tmp_path, {"a.cu": "void g() { F(x, y, z); }\n"})
    assert "found only calls with 3 arguments but not the new ones: a.cu:1" in assert_cli_error(
        tmp_path, *edit, "--check"
    )
    write_files(tmp_path, {"b.cu": "void h() { F<<<grid, block>>>(a, b); }\n"})
    result = run_cli(tmp_path, *edit)
    assert ("left 1 call" in result.err, "+void h() { F<<<grid, block>>>(a, false, b); }" in result.out) == (True, True)


@pytest.mark.parametrize(
    "code",
    [
        "void g() { TRACE_ENTRY\n f(a, b); }",
        "void g() { TRACE(x)\n f(a, b); }",
        "void g() {\n RESULT f(1, 2); }",
        "void g() {\n T * f(a, b); }",
        "struct S {\n f(A, B); };",
        "void g(int),\n f(int, int);",
        "int x,\n f(A, B);",
        "std::function<\n f(A, B)> callback;",
    ],
)
def test_use_that_may_be_call_or_declaration_is_an_error(code):
    with pytest.raises(TunepatchError, match=r"a\.cpp:2: cannot determine whether this is a call or a declaration"):
        insert_argument(code)


def test_declarations_are_named_if_there_is_no_call():
    with pytest.raises(TunepatchError, match=r"no call of f .* declarations by hand: a\.cpp:1"):
        insert_argument("void f(int a, int b);")


@pytest.mark.parametrize("code", ["const Array<int, f(a, @b)> x;", "int x[] = {int(1), f(a, @b)};"])
def test_call_after_a_comma_in_a_declaration_is_changed(code):
    assert insert_argument(code.replace("@", "")) == code.replace("@", "N, ")
