from collections.abc import Iterator

from cylint.findings import Edit, Finding, Fix, Span
from cylint.rules.context import Context
from cylint.rules.gen.literals import is_in_string
from cylint.rules.gen.names import is_builtin
from cylint.rules.registry import rule
from cylint.syntax import nodes

_BRACKETS = {"list": "[]", "set": "{}", "dict": "{}"}


@rule("GEN209")
def needless_generator(inner: nodes.Comprehension, ctx: Context) -> Iterator[Finding]:
    """`list`, `set` or `dict` is called on a generator or a comprehension.

    One comprehension says the same, and builds nothing in between.

    Bad:
        def squares(numbers):
            return set(n * n for n in numbers)

    Good:
        def squares(numbers):
            return {n * n for n in numbers}

    Not reported:
        `list` of a set or dict comprehension, and `dict` of items that are not written as pairs.

    Fix:
        Writes the comprehension. Unsafe at language level 2, where its variable leaks.
    """
    call = ctx.parent(inner)
    if not isinstance(call, nodes.Call) or call.args != [inner] or call.keywords:
        return
    if not is_builtin(call.function, ctx, *_BRACKETS):
        return
    kind = ctx.text(call.function)
    if inner.kind not in ("generator", "list", kind):
        return
    needs_colon = kind == "dict" and inner.kind != "dict"
    if needs_colon and not _is_pair(inner.element):
        return
    edits = [] if is_in_string(call, ctx.source) else _rebracket(call, inner, kind, ctx)
    if needs_colon:
        pair = _pair_as_item(inner.element, ctx)
        edits = edits and pair and [edits[0], *pair, edits[1]]
    is_safe = ctx.module.directive("language_level") != "2"
    what = "generator" if inner.kind == "generator" else "comprehension"
    yield Finding(
        ctx.span(call),
        f"`{kind}` of a {what} can be one {kind} comprehension",
        fix=Fix(f"write a {kind} comprehension", tuple(edits), is_safe) if edits else None,
    )


def _is_pair(element: nodes.Node) -> bool:
    items = element.items if isinstance(element, nodes.Tuple | nodes.List) else []
    return len(items) == 2 and not any(isinstance(each, nodes.Starred) for each in items)


def _rebracket(call: nodes.Call, inner: nodes.Node, kind: str, ctx: Context) -> list[Edit]:
    """Replace all that lies around the comprehension's contents, unless a comment is there."""
    outer, brackets = ctx.span(call), ctx.span(inner)
    opening = Span(outer.path, outer.start, brackets.start + 1)
    closing = Span(outer.path, brackets.end - 1, outer.end)
    if ctx.source.text[brackets.start] + ctx.source.text[closing.start] not in ("()", "[]", "{}"):
        return []
    if any("#" in ctx.source.text[each.start : each.end] for each in (opening, closing)):
        return []
    return [Edit(opening, _BRACKETS[kind][0]), Edit(closing, _BRACKETS[kind][1])]


def _pair_as_item(pair: nodes.Node, ctx: Context) -> list[Edit]:
    assert isinstance(pair, nodes.Tuple | nodes.List)
    span, (key, value) = ctx.span(pair), pair.items
    if "#" in ctx.text(pair) or any(type(each) is nodes.Walrus for each in pair.items):
        return []
    return [Edit(span, f"{ctx.text(key)}: {ctx.text(value)}")]
