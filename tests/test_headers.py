"""Finding C headers, and what is read from them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cylint.semantic.headers.model import CppRecord, Enumeration, Named, Record
from cylint.semantic.headers.parser import definitions
from cylint.semantic.types import BASIC_TYPES, Array, Pointer

HEADER = "typedef struct { int x; int y; } point;\n"
USE = """
cdef extern from "{name}"{options}:
    {keyword} struct point:
        int x

cdef point make():
    return point(x=1)
"""


def use(name="shapes.h", options="", keyword="ctypedef"):
    """Code that omits `y`, which only the header can show."""
    return USE.format(name=name, options=options, keyword=keyword)


@pytest.fixture
def lint(workspace, monkeypatch):
    monkeypatch.delenv("CUDA_HOME", raising=False)
    monkeypatch.delenv("CUDA_PATH", raising=False)

    def codes(files, *arguments):
        workspace.write(files)
        return [each["code"] for each in workspace.findings("--select", "AGG", *arguments)]

    return codes


def defined(text, name):
    (only,) = definitions(text, None)[name]
    return only


def member_names(text, name="struct s"):
    return [field.name for field in defined(text, name).fields]


@pytest.mark.parametrize(
    "text",
    [
        "struct s { int a, b; };",
        "struct __device_builtin__ __align__(16) s { int a; int b; };",
        "struct LIBRARY_API s { int a; int b; };",
        "struct s { int a __attribute__((aligned(8))); int b; } __attribute__((packed));",
        "#define PACKED __attribute__((packed))\ntypedef struct s { int a; int b; } PACKED s_t;",
        "struct s { int a; /* int c; } */ int b; // d;\n};",
        "struct s { int a;\n#define S_FLAG \\\n 1\n int b; };",
        '#ifdef __cplusplus\nextern "C" {\n#endif\nstruct s { int a; int b; };\n}',
        "static inline int f(void) { struct s { int c; }; return '}'; }\nstruct s { int a, b; };",
        "BEGIN_DECLS\nstruct s { int a : 1; int : 7; int b; };",
        "struct broken { int ) ( };\nstruct s { int a; void (*b)(int); };",
        "/* größe */ struct s { int a; int b; };",
    ],
)
def test_members_are_found_among_macros_and_comments(text):
    assert member_names(text) == ["a", "b"]


@pytest.mark.parametrize(
    "body",
    [
        "int a;\n#ifdef WIDE\nint b;\n#endif\n",
        "COMMON_FIELDS; int a;",
        "PyObject_HEAD int a;",
        "PyObject_HEAD unsigned a;",
        "FIELDS(prefix); int a;",
        "FIELDS(prefix) int a;",
        '\n#include "fields.h"\nint a;',
        "struct { " * 100 + "int a;" + " } b;" * 100,
    ],
)
def test_a_struct_that_needs_the_preprocessor_is_unknown(body):
    assert definitions(f"typedef struct s {{ {body} }} s_t;", None) == {
        "struct s": [None],
        "s_t": [None],
    }


@pytest.mark.parametrize(
    "text",
    [
        "struct s { int a = 1; };",
        "struct s { s() : a(0) {} int a; };",
        "struct s { s(); int a; };",
        "struct s : base { int a; };",
        "struct s { std::string a; };",
        "class s { public: int a; };",
    ],
)
def test_cpp_features_are_recognised(text):
    assert defined(text, "struct s") == CppRecord()


def test_member_types():
    record = defined(
        "struct s { long unsigned int a; signed b; const char *c[2]; int (*d)[3];"
        " other_t e[2][N]; union { int f; }; char g[]; };",
        "struct s",
    )
    a, b, c, d, e, anonymous, g = (field.type for field in record.fields)
    assert (a, b) == (BASIC_TYPES["unsigned long"], BASIC_TYPES["int"])
    assert (c, d) == (Array(Pointer(None), 2), Pointer(None))
    assert e == Array(Array(Named("other_t"), None), 2)
    assert isinstance(anonymous, Record) and anonymous.is_union
    assert g == Array(Named("char"), 0)


def test_enum_members():
    found = defined("typedef enum __device_builtin__ e { A = 1 << 2, B, } e_t;", "e_t")
    assert isinstance(found, Enumeration)
    assert [(each.name, each.value) for each in found.members] == [("A", "1 << 2"), ("B", "")]


PIECES = "typedef struct union enum class namespace extern int long s t { } ; , ( ) [ ] * : = 1"
TOKENS = [*PIECES.split(), "\n#if X\n", "\n#define A\n", "/*", "*/", '"', "'", "\\\n", "é", "__a__"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(TOKENS), max_size=25))
def test_what_follows_a_struct_cannot_spoil_it(tokens):
    found = definitions("struct first { int a, b; };\n" + " ".join(tokens), None)
    assert [field.name for field in found["struct first"][0].fields] == ["a", "b"]


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({"pkg/m.pyx": use(), "pkg/shapes.h": HEADER}, []),
        ({"pkg/m.pyx": use("<shapes.h>"), "c/shapes.h": HEADER}, ["-I", "c"]),
        ({"pkg/m.pyx": f"# distutils: include_dirs = a c\n{use()}", "c/shapes.h": HEADER}, []),
        ({"m.pyx": use("c/all.h"), "c/all.h": '#include "inner.h"', "c/inner.h": HEADER}, []),
        ({"m.pyx": use(), "shapes.h": '#include "shapes.h"\n#include <gone.h>\n' + HEADER}, []),
        ({"m.pyx": use(), "shapes.h": b"/* \xe9 */\r\n" + HEADER.encode()}, []),
        ({"m.pyx": use(), "shapes.h": f"\ufeff{HEADER}".replace(";", ";\r\n")}, []),
        ({"m.pyx": use(keyword="cdef"), "shapes.h": "struct point { int x, y; };"}, []),
        (
            {
                "m.pyx": use(options=' namespace "a::b"', keyword="cdef"),
                "shapes.h": "struct point {int x;}; namespace a { namespace b {"
                " struct point { int x, y; }; } }",
            },
            [],
        ),
    ],
)
def test_header_is_found(lint, files, arguments):
    assert lint(files, *arguments) == ["AGG001"]


@pytest.mark.parametrize("variable", ["CUDA_HOME", "CUDA_PATH"])
def test_header_is_found_in_the_cuda_toolkit(lint, workspace, monkeypatch, variable):
    assert lint({"m.pyx": use(), "toolkit/include/shapes.h": HEADER}) == []
    monkeypatch.setenv(variable, str(workspace.root / "toolkit"))
    assert lint({}, "--no-cache") == ["AGG001"]


@pytest.mark.parametrize(
    "header",
    [
        b"\x00\x01\xff binary",
        "typedef struct { int x; int y; point;",
        f"#if A\n{HEADER}#else\ntypedef struct {{ int x; }} point;\n#endif",
        "typedef other point; typedef point other;",
        "typedef struct { int renamed_by_a_macro; int y; } point;",
    ],
)
def test_a_header_that_is_not_understood_changes_nothing(lint, header):
    assert lint({"m.pyx": use(), "shapes.h": header}) == []


def test_a_change_to_an_included_header_reaches_every_cached_file(lint):
    declarations, _, code = use().partition("\n\n")
    module = f"from shapes cimport point\n{code}"
    files = {"shapes.pxd": declarations, "a.pyx": module, "b.pyx": module}
    assert lint({**files, "shapes.h": '#include "inner.h"'}) == []
    assert lint({"inner.h": HEADER}) == ["AGG001", "AGG001"]
    assert lint({"inner.h": "typedef struct { int x; } point;"}) == []


def test_finding_points_into_the_header(workspace):
    workspace.write({"m.pyx": use(), "shapes.h": f"/* é\n */ {HEADER}"})
    (finding,) = workspace.findings("--select", "AGG")
    (related,) = finding["related"]
    assert (related["filename"], related["location"]) == ("shapes.h", {"row": 2, "column": 33})


def test_no_header_is_parsed_unless_a_finding_depends_on_it(workspace):
    workspace.write({"m.pyx": use().replace("point(x=1)", "make()"), "shapes.h": HEADER})
    done = workspace.spawn("m.pyx", prelude="import sys; sys.modules['tree_sitter'] = None")
    assert (done.returncode, done.stderr) == (0, "")
