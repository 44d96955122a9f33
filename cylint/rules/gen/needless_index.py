from collections.abc import Iterator

from cylint.findings import Edit, Finding, Fix
from cylint.rules.context import Context
from cylint.rules.edits import statement_of
from cylint.rules.gen.loops import body_range, loops_around
from cylint.rules.gen.names import is_builtin, is_marked_unused, uses_of
from cylint.rules.registry import rule
from cylint.semantic.symbols import is_python_object
from cylint.semantic.types import PY_TYPES
from cylint.semantic.uses import within
from cylint.syntax import nodes
from cylint.syntax.walk import dotted_name

_SEQUENCES = (PY_TYPES["list"], PY_TYPES["tuple"])
_READING_METHODS = {"copy", "count", "index"}


@rule("GEN304")
def needless_index(loop: nodes.For, ctx: Context) -> Iterator[Finding]:
    """A loop over `enumerate(items)` looks up `items[i]`, which it already has.

    The second loop variable holds that item.

    Bad:
        def show(names):
            for i, name in enumerate(names):
                print(i, names[i])

    Good:
        def show(names):
            for i, name in enumerate(names):
                print(i, name)

    Not reported:
        Stores; lookups after the loop has changed the sequence or one of its variables; a count
        that does not start at 0; dicts; C arrays, memoryviews and C++ containers, whose items the
        loop copies.

    Fix:
        Uses the loop's variable. Safe for a `list` or a `tuple`: with another type, indexing
        need not agree with iteration.
    """
    match loop:
        case nodes.For(
            target=nodes.Tuple(items=[nodes.Name(id=counter), nodes.Name(id=item)]),
            iterable=nodes.Call(function=function, args=[sequence], keywords=[]),
        ) if is_builtin(function, ctx, "enumerate") and (name := dotted_name(sequence)):
            kind = ctx.type_of(sequence)
        case _:
            return
    if kind and (kind == PY_TYPES["dict"] or not is_python_object(kind)):
        return
    unchanged = _before_changes(loop, name, (counter, item), ctx)
    for read in within(uses_of(ctx).reads.get(counter, []), unchanged):
        lookup = ctx.parent(read)
        if not isinstance(lookup, nodes.Index) or dotted_name(lookup.value) != name:
            continue
        if ctx.index.is_target(lookup) or isinstance(ctx.parent(lookup), nodes.AddressOf):
            continue
        span = ctx.span(lookup)
        is_safe = kind in _SEQUENCES and item not in uses_of(ctx).typed_names
        fix = Fix(f"use `{item}`", (Edit(span, item),), is_safe)
        can_fix = not is_marked_unused(item) and not _is_hidden(lookup, ctx)
        message = f"`{name}[{counter}]` is already in `{item}`"
        yield Finding(span, message, fix=fix if can_fix else None)


def _before_changes(loop: nodes.For, name: str, variables: tuple[str, str], ctx: Context) -> range:
    """The part of the body that runs before the sequence or a loop variable may change."""
    uses, body, root = uses_of(ctx), body_range(loop, ctx), name.partition(".")[0]
    if within(uses.bindings.get(root, []), body):
        return range(0)
    changes = [each.node for name in variables for each in within(uses.bindings[name], body)]
    changes += (each for each in within(uses.reads.get(root, []), body) if _alters(each, name, ctx))
    stop = body.stop
    for change in changes:
        repeating = [each for each in loops_around(change, ctx) if each.at in body]
        statement = statement_of(ctx, change)
        # The value of a plain assignment is worked out before anything is stored.
        is_last = (
            isinstance(statement, nodes.Assign) and change.at < ctx.span(statement.value).start
        )
        own = ctx.span(statement).end if statement and is_last else change.at
        stop = min(stop, repeating[-1].at if repeating else own)
    return range(body.start, stop)


def _alters(node: nodes.Node, name: str, ctx: Context) -> bool:
    while dotted_name(node) != name:
        if not isinstance(parent := ctx.parent(node), nodes.Attribute):
            return False
        node = parent
    match parent := ctx.parent(node):
        case nodes.Index():
            return ctx.index.is_target(parent)
        case nodes.Attribute(name=method):
            return isinstance(ctx.parent(parent), nodes.Call) and method not in _READING_METHODS
    return ctx.index.is_target(node)


def _is_hidden(lookup: nodes.Node, ctx: Context) -> bool:
    """In a lambda or a comprehension, the item's name may mean something else."""
    return any(type(each) in (nodes.Lambda, nodes.Comprehension) for each in ctx.ancestors(lookup))
