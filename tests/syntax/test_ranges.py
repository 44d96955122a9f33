"""Exact ranges: against Python's own `ast`, and spelt out for what only Cython has."""

import ast
from pathlib import Path

import pytest

from cylint.syntax import nodes
from cylint.syntax.parser import parse
from cylint.syntax.ranges import header_span, name_span, span_of
from cylint.syntax.source import SourceFile
from cylint.syntax.walk import walk

OURS = (nodes.Expr, nodes.Stmt, nodes.Keyword, nodes.Alias, nodes.Handler, nodes.Docstring)
PYTHONS = (ast.expr, ast.stmt, ast.keyword, ast.alias, ast.ExceptHandler)


def our_ranges(source):
    # Python before 3.12 has no positions inside f-strings.
    found = walk(parse(source), skip=[nodes.FString])
    # It keeps these names as plain strings.
    bare = {node.target for node in found if isinstance(node, nodes.Handler)}
    spans = [span_of(source, node) for node in found if isinstance(node, OURS) and node not in bare]
    return {(span.start, span.end) for span in spans}


def python_ranges(source):
    lines = source.text.encode().split(b"\n")

    def offset(row, column):
        return source.line_starts[row - 1] + len(lines[row - 1][:column].decode())

    pending, found = [ast.parse(source.text)], set()
    for node in pending:
        if isinstance(node, ast.Pass) or getattr(node, "module", None) == "__future__":
            continue
        if isinstance(node, PYTHONS):
            start = offset(node.lineno, node.col_offset)
            for first in getattr(node, "decorator_list", [])[:1]:
                start = source.text.rindex("@", 0, offset(first.lineno, first.col_offset))
            # To cylint an `elif` is a branch, not a statement.
            if not (isinstance(node, ast.If) and source.text.startswith("elif", start)):
                found.add((start, offset(node.end_lineno, node.end_col_offset)))
        if not isinstance(node, ast.JoinedStr):
            pending += ast.iter_child_nodes(node)
    return found


PYTHON = r"""
(a).b . c, (a)(b)[c], ((a) + (b)) * -(c), (a) if (b) else (c), not (a), (a) < (b) < (c)
x = (a,), ((a),), (a, (b),), [(a), b], (), [], {}, ((), ()), ([1], 2), ((a, b), c)
x = a,
x[a, b], x[(a), b], x[a,], x[(a, b)], x[[a], b], f(x[a, b], c)
x[:], x[a:], x[ :b], x[(a):(b)], x[::], x[a::c], x[:, ::2], x[a, :], x[(a):], x[:(b)], x[[a][0]:b:c]
f(*a, *(b), * (c, d), e=(1), **(g)), f(x for x in y), f((x for x in y), 1), f(k=(a, b))
{a: (b)}, {(a): b, **c}, {**(a)}, {**a, b: c}, {*a}, {(a), *b}, {{a}: b}, {(a, b)}, [*(a), b]
[(a) for (a) in (b) if (c)], {a: b for a, b in c}, {(a) for a in b}, ((a) for a in (b))
1, 1.5e-3, 0xE-1, 1_000, .5, 5., 2j, -1, - 1.5, -(1), ..., None, 1 .real
lambda: (a), lambda a, b=(1), *c: (a, b), (a := (b))
"é😀" + b'(' + r'\'' + '''a\n)''', f"{a}" "b", "a" f'{b!r:>{c}}', "#"  # )
x = ("a"  # (\n     'b'\n     "c").d
x = "a" \\\n    "b"\n"c"
(a) = (b); (a).b += 1; (a): int = 1; (a)(); a = b = c;
import a.b as c, importlib; from . import (d as e,\n  f,); from g import *
del a, (b); assert (a), (b); raise (a) from (b)
if a: b; c\nelif (d):\n    e  # f\n\n# g\nelse:\n    h\ni
for a, in (b):\n\tif c:\n\t\tbreak\nelse:\n\td
try: a\nexcept B as c:\n    d(\n1)\nexcept: e\nelse: f\nfinally:\n    g
with (a) as b, c: d\nwhile a:\n    b\n\f\nc
@a\n# b\n@c(\n  d)\nasync def e(f: g = (1)) -> (h):\n    'doc'\n    await (i)
def a(): yield; return (yield (b))
@a\nclass B(C, d=E):\n    def f(): global g\nclass H: i
"""


@pytest.mark.parametrize("line", PYTHON.strip().splitlines())
def test_ranges_are_those_of_python(line):
    text = line.replace(r"\n", "\n").replace(r"\t", "\t").replace(r"\f", "\f").replace("\\\\", "\\")
    source = SourceFile(Path("a.pyx"), text)
    ours, pythons = our_ranges(source), python_ranges(source)
    assert [text[slice(*each)] for each in sorted(ours ^ pythons)] == []


@pytest.mark.parametrize(
    ("measure", "kind", "marked"),
    [
        (span_of, nodes.Cast, "f(«<char*>(a + 1)», b)"),
        (span_of, nodes.AddressOf, "f(«&a[0, 1]», b)"),
        (span_of, nodes.SizeOf, "(«sizeof(unsigned int*)») * 2"),
        (span_of, nodes.Attribute, "sizeof(«a.B»)"),
        (span_of, nodes.Call, "a = «new vector[int](3)»"),
        (span_of, nodes.Number, "a = «10ULL»"),
        (span_of, nodes.String, "a = «c'('»"),
        (span_of, nodes.Call, """f"( {«a(')', 'b' 'c')»} )" """),
        (span_of, nodes.Index, "'a' rf'''{{b}} \\d\n{1:{c}} {b} {(«b[0]»)}'''"),
        (span_of, nodes.NamedType, "cdef «unsigned long long» a"),
        (span_of, nodes.CDeclaration, "«cdef \\\n  int a = 1, *b»  # c"),
        (span_of, nodes.CDeclaration, "cdef:\n    «const char *a»\n"),
        (span_of, nodes.TypeDef, "«ctypedef int (*a)(int)»"),
        (span_of, nodes.Import, "a; «cimport b as c»"),
        (span_of, nodes.StructDef, "«cdef struct A:\n    int b»\n\nc"),
        (span_of, nodes.FunctionDef, "«@a\ncdef int b() nogil:\n    pass»\nc"),
        (span_of, nodes.If, "«IF A:\n    b\nELSE:\n    c»\nd"),
        (header_span, nodes.For, "«for a in b[1:]»: c"),
        (header_span, nodes.FunctionDef, "@a\n«def b(c: int)»: d"),
        (name_span, nodes.FunctionDef, "@size(1)\ncdef size «size»(): pass"),
        (name_span, nodes.FunctionDef, "@a.setter\ndef  «a»(): pass"),
        (name_span, nodes.ClassDef, "@A\ncdef class «A»: pass"),
        (name_span, nodes.Attribute, "a . «a»"),
    ],
)
def test_marked_range(measure, kind, marked):
    source = SourceFile(Path("a.pyx"), marked.replace("«", "").replace("»", ""))
    span = measure(source, next(each for each in walk(parse(source)) if type(each) is kind))
    text = source.text
    assert f"{text[: span.start]}«{text[span.start : span.end]}»{text[span.end :]}" == marked


def test_an_f_string_may_hold_its_own_quotes():
    source = SourceFile(Path("a.pyx"), '''f"{a["#"]} {{" + rf'{b['(']}' + "{" + f"{c:'>3}" # }"''')
    assert source.skeleton.rstrip() == 'f"___________" + rf"________" + "_" + f"_______"'
