from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from cylint.findings import Finding, Fix
from cylint.flow.blocks import position
from cylint.rules.context import Context
from cylint.rules.gen.loops import body_range, loops_around
from cylint.rules.gen.names import (
    add_underscore,
    declares_by_call,
    hides_reads,
    is_marked_unused,
    is_taken,
    uses_of,
)
from cylint.rules.registry import rule
from cylint.semantic.uses import Uses, target_names, within
from cylint.syntax import nodes
from cylint.syntax.walk import walk

# How many reads of a name are traced back to a loop. A name with more gets no fix.
_MAX_READS = 32


@rule("GEN303")
def unused_loop_variable(loop: nodes.For | nodes.ForClause, ctx: Context) -> Iterator[Finding]:
    """The variable of a loop or a comprehension is never read in it.

    The body may use another variable by mistake, such as an outer loop's.

    Bad:
        def total(rows):
            return sum([len(rows) for row in rows])

    Good:
        def total(rows):
            return sum([len(row) for row in rows])

    Not reported:
        Names that start with `_` or `unused`; a variable that is read after the loop, or by a
        nested function; `for i from a <= i < b`.

    Fix:
        Adds a leading underscore, also to the variable's `cdef` declaration. There is no fix for a
        typed variable that other loops use: the new name would be a Python object.
    """
    uses = uses_of(ctx)
    if isinstance(loop.iterable, nodes.CRange):
        return
    for target in target_names(loop.target):
        if is_marked_unused(target.id):
            continue
        if isinstance(loop, nodes.For):
            is_unused = not _is_read(target.id, loop, uses, ctx) and not hides_reads(uses)
        else:
            is_unused = uses.inner.get(target) == []
        if is_unused:
            new_name = f"_{target.id}"
            edits = tuple(add_underscore(each, ctx) for each in _to_rename(target, uses, ctx))
            yield Finding(
                ctx.span(target),
                f"loop variable `{target.id}` is not used in the loop",
                help="if that is meant, start its name with an underscore",
                fix=Fix(f"rename it to `{new_name}`", edits, safe=True) if edits else None,
            )


def _is_read(name: str, loop: nodes.For, uses: Uses, ctx: Context) -> bool:
    reads = uses.reads.get(name, [])
    if within(reads, body_range(loop, ctx)) or name in uses.captured or name in uses.outer_names:
        return True
    outermost = [loop, *loops_around(loop, ctx)][-1]
    following = (bisect_left(reads, each.at, key=attrgetter("at")) for each in {loop, outermost})
    nearest = (read for first in following for read in reads[first : first + _MAX_READS])
    return any(_may_see(read, loop, uses, ctx) for read in nearest)


def _may_see(read: nodes.Name, loop: nodes.For, uses: Uses, ctx: Context) -> bool:
    """Whether a read outside the loop may get the value that the loop leaves."""
    around = list(ctx.ancestors(read))
    start = body_range(loop, ctx).stop
    if read.at < start:
        repeating = [each for each in loops_around(loop, ctx) if each in around]
        if not repeating:
            return False
        start = repeating[-1].at
    statements = [each for each in around[:-1] if isinstance(each, nodes.Stmt)]
    between = within(uses.bindings[read.id], range(start, read.at))
    for binder in (each.binder for each in reversed(between)):
        if isinstance(binder, nodes.For):
            if read.at in body_range(binder, ctx):
                return False
        elif isinstance(binder, nodes.Assign) and binder not in around:
            block, _ = position(ctx.scope, ctx.index, binder)
            if any(position(ctx.scope, ctx.index, each)[0] is block for each in statements):
                return False
    return True


def _to_rename(target: nodes.Name, uses: Uses, ctx: Context) -> list[nodes.Node]:
    name, new_name = target.id, f"_{target.id}"
    bindings = uses.bindings.get(name, [])
    is_typed = name in uses.typed_names
    if target in uses.inner:
        is_free = new_name not in uses.bindings and not _is_nearby(new_name, target, ctx)
        return [target] if is_free and not is_typed else []
    if len(uses.reads.get(name, ())) > _MAX_READS or declares_by_call(ctx):
        return []
    if not uses.is_function or (is_taken(new_name, uses, ctx) and not _is_spare(new_name, uses)):
        return []
    if not is_typed:
        return [target]
    can_rename = all(isinstance(each.binder, nodes.CDeclaration | nodes.For) for each in bindings)
    is_alone = name not in uses.reads and new_name not in uses.bindings
    can_rename &= not uses.types_a_comprehension(name)
    return [each.node for each in bindings] if can_rename and is_alone else []


def _is_nearby(name: str, target: nodes.Name, ctx: Context) -> bool:
    """Whether the comprehension that binds the target mentions the name."""
    owner = next(each for each in ctx.ancestors(target) if isinstance(each, nodes.Comprehension))
    return any(isinstance(each, nodes.Name) and each.id == name for each in walk(owner))


def _is_spare(name: str, uses: Uses) -> bool:
    """Whether the name is only the unread variable of other loops."""
    bindings = uses.bindings.get(name, [])
    is_loops = all(isinstance(each.binder, nodes.For) for each in bindings)
    return uses.is_local(name) and is_loops and not uses.is_read(name)
