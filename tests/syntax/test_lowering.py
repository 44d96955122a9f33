"""Nothing that Cython's parser gives is lost on the way to our tree."""

import keyword
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import Cython
import pytest

from cylint.syntax import nodes
from cylint.syntax.cython_parser import Parse
from cylint.syntax.lower_statements import StatementLowering
from cylint.syntax.parser import parse
from cylint.syntax.prepare import prepare
from cylint.syntax.source import SourceError, SourceFile
from cylint.syntax.walk import NODE_CLASSES, walk

ALL_SYNTAX = Path(__file__).with_name("all_syntax.pyx").read_text()
PYTHON_2 = "print >>log, `a`\nexec code in names\n"
# Not every supported Cython has these.
RECENT = ['t"{a!r:{b}} c"\n', "try:\n    a()\nexcept* OSError as group:\n    b()\n"]
CYTHON_WORDS = """DEF ELIF ELSE IF _ api by case cdef cimport const cpdef cppclass ctypedef enum
    extern fused gil include inline int match namespace new noexcept nogil operator packed property
    public readonly signed sizeof struct union volatile"""
SYNTAX_WORDS = {*keyword.kwlist, *CYTHON_WORDS.split()}


def source_of(text):
    return SourceFile(Path("a.pyx"), text)


def samples():
    """Each with the language level that it needs."""
    yield from [(source_of(ALL_SYNTAX), 3), (source_of(PYTHON_2), 2)]
    for source in map(source_of, RECENT):
        with suppress(SourceError):
            parse(source)
            yield source, 3


def fields(node):
    names = getattr(type(node), "__struct_fields__", ())
    return [*(getattr(node, name) for name in names), *getattr(node, "__dict__", {}).values()]


def raw_kinds(source, language_level):
    pending, seen = [Parse(prepare(source)[0], "module", language_level).tree], {}
    for value in pending:
        if isinstance(value, list | tuple):
            pending += value
        elif hasattr(value, "pos") and id(value) not in seen:
            seen[id(value)] = type(value).__name__
            pending += fields(value)
    return set(seen.values())


def lost_words(source):
    """The names and numbers that the text has more often than the tree."""
    kept = Counter()
    for node in walk(parse(source)):
        for value in fields(node):
            for text in value if isinstance(value, list) else [value]:
                kept.update(re.findall(r"\w+", text) if isinstance(text, str) else ())
    code = re.sub(r'\w*"_*"|from __future__.*|for \w+ from', " ", source.skeleton)
    words = re.findall(r"\b(?:[^\W\d]\w*|\d+\b)", code)
    return Counter(word for word in words if word not in SYNTAX_WORDS) - kept


def test_the_samples_have_every_kind_that_the_parser_makes():
    parser = Path(Cython.__file__).with_name("Compiler").joinpath("Parsing.py").read_text()
    made = set().union(*(raw_kinds(*sample) for sample in samples()))
    # The last one is a syntax error.
    assert set(re.findall(r"Nodes\.(\w+)\(", parser)) - made <= {"ErrorNode"}


def test_the_samples_give_every_kind_of_our_own():
    made = {type(node) for source, _ in samples() for node in walk(parse(source))}
    assert set(NODE_CLASSES) - made == {nodes.Node, nodes.Expr, nodes.Stmt, nodes.TypeExpr}


def test_every_name_and_number_is_in_the_tree():
    lost = {word for source, _ in samples() for word in lost_words(source)}
    # No rule needs the C name of a class, a buffer's option, or a function template's parameter.
    assert lost == {"object", "ShapeObject", "ndim", "U"}


def test_an_unknown_kind_is_an_error():
    with pytest.raises(AttributeError, match="FutureNode"):
        StatementLowering(source_of(""), []).block(type("FutureNode", (), {})())
