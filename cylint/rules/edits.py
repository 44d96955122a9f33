"""Edits that many fixes need: add a cimport, insert a statement, pick a name that is free."""

import keyword
import re
from collections.abc import Collection, Sequence
from itertools import count, takewhile

from cylint.findings import Edit, Span
from cylint.rules.context import Context
from cylint.semantic.scopes import Module, Scope
from cylint.semantic.symbols import Imported
from cylint.syntax import nodes
from cylint.syntax.ranges import span_of
from cylint.syntax.source import SourceFile

_CYTHON_WORDS = {"api", "by", "cdef", "cimport", "const", "enum", "extern", "gil", "include"}
_CYTHON_WORDS |= {"inline", "new", "nogil", "packed", "public", "readonly", "sizeof", "struct"}
_CYTHON_WORDS |= {"union", "char", "double", "float", "int", "long", "short", "signed", "void"}


def insert(source: SourceFile, offset: int, text: str) -> Edit:
    return Edit(Span(source.path, offset, offset), text)


def begins_line(source: SourceFile, offset: int) -> bool:
    """False for a statement that follows a `;` or the colon of a one-line `if`."""
    start = source.line_start(offset)
    is_continued = source.skeleton[max(start - 2, 0) : start] == "\\\n"
    return not is_continued and offset == start + len(source.indentation(offset))


def owns_its_lines(source: SourceFile, span: Span) -> bool:
    after = source.skeleton[span.end : source.line_end(span.end)]
    return begins_line(source, span.start) and not after.strip()


def separator(source: SourceFile, offset: int) -> str:
    """What goes between simple statements that stand in place of the one at `offset`."""
    return f"\n{source.indentation(offset)}" if begins_line(source, offset) else "; "


def insert_after(ctx: Context, statement: nodes.Stmt, *statements: str) -> Edit:
    """Put simple statements after another, in the same block. Its comment stays with it."""
    span, source = ctx.span(statement), ctx.source
    if owns_its_lines(source, span):
        between, line_end = separator(source, span.start), source.line_end(span.end)
        return insert(source, line_end, "".join(between + each for each in statements))
    return insert(source, span.end, "".join(f"; {each}" for each in statements))


def statement_of(ctx: Context, node: nodes.Node) -> nodes.Stmt | None:
    """The innermost statement that holds a node."""
    return next((each for each in ctx.ancestors(node) if isinstance(each, nodes.Stmt)), None)


def declaration_point(ctx: Context, statement: nodes.Stmt) -> nodes.Stmt | None:
    """The last statement before which a `cdef` may stand: it cannot be inside `if` or `for`."""
    if ctx.function is None and not isinstance(ctx.scope, Module):
        return None
    around = [statement, *ctx.ancestors(statement)][:-1]
    for each in reversed(around):
        if isinstance(each, nodes.Stmt) and not (isinstance(each, nodes.If) and each.compile_time):
            return each if begins_line(ctx.source, ctx.span(each).start) else None
    return None


def free_name(ctx: Context, wish: str, taken: Collection[str] = ()) -> str:
    """`wish`, or `wish_2` and so on: a name that hides nothing and that nothing here uses."""
    span = ctx.span(ctx.index.owner)
    # Attributes and keyword arguments are no obstacle.
    in_use = set(re.findall(r"(?<![\w.])\w++(?!=[^=])", ctx.source.text[span.start : span.end]))
    for number in count(1):
        name = wish if number == 1 else f"{wish}_{number}"
        is_reserved = keyword.iskeyword(name) or name in _CYTHON_WORDS
        if not (is_reserved or name in taken or name in in_use or ctx.scope.binding(name)):
            return name
    raise AssertionError


def cimported(ctx: Context, module: str, name: str) -> tuple[str, Sequence[Edit]]:
    """How to spell `module.name` here, and the edits that cimport it if nothing has."""
    dotted = f"{module}.{name}"
    for scope in filter(None, (ctx.module, ctx.module.interface)):
        for bound, symbol in scope.names.items():
            is_cimport = isinstance(symbol, Imported) and symbol.is_cimport
            if isinstance(symbol, Imported) and is_cimport and ctx.scope.binding(bound) is symbol:
                if symbol.dotted == dotted:
                    return bound, ()
                if symbol.dotted == module:
                    return f"{bound}.{name}", ()
    declaring = ctx.module.cimport(module, 0, ctx.source.path)
    if declaring and (known := ctx.scope.lookup(name)) and known is declaring.lookup(name):
        return name, ()
    aliases = (f"{'c_' * repeat}{name}" for repeat in count())
    bound = next(each for each in aliases if ctx.scope.binding(each) is None)
    line = f"from {module} cimport {name}" + (f" as {bound}" if bound != name else "")
    return bound, (add_import(ctx, line),)


def add_import(ctx: Context, line: str) -> Edit:
    """Put an `import` or `cimport` at the top of the module, after the cimports there."""
    # A fragment of a class body cannot hold one.
    top: Scope | None = ctx.module.files.get(ctx.source.path)
    is_own = top is None or top is ctx.module
    source, tree = (ctx.source, ctx.tree) if is_own else (ctx.module.source, ctx.module.node)
    body = [each for each in tree.body if not isinstance(each, nodes.DefConstant)]
    imports = list(takewhile(lambda each: isinstance(each, nodes.Import | nodes.ImportFrom), body))
    cimports = [each for each in imports if getattr(each, "is_cimport", False)]
    if imports:
        end = span_of(source, (cimports or imports)[-1]).end
        return insert(source, _logical_line_end(source, end), f"\n{line}")
    start = _first_code(source, tree)
    return insert(source, start, f"{line}\n\n")


def _logical_line_end(source: SourceFile, offset: int) -> int:
    rest = source.skeleton[offset : source.line_end(offset)]
    return offset if rest.strip() else offset + len(rest)


_PREAMBLE = re.compile(r"(?:\s*+from\s++__future__\s++import\s*+(?:\([^)]*+\)|.*+))*+\s*+")


def _first_code(source: SourceFile, tree: nodes.Module) -> int:
    """Where the code starts, after the docstring, `__future__` and the comments at the top."""
    preamble = _PREAMBLE.match(source.skeleton, tree.doc.end if tree.doc else 0)
    assert preamble is not None
    code = start = source.line_start(preamble.end())
    # A comment directly above the code belongs to it, unless it opens the file.
    while start and source.text[(above := source.line_start(start - 1))] == "#":
        if above == 0 or re.match(r"#\s*(?:cython|distutils)\s*:", source.text[above:start]):
            return code
        start = above
    return start
