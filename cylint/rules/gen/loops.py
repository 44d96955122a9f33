"""What the rules about loops and blocks share."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter
from typing import TypeVar

from cylint.rules.context import Context
from cylint.semantic.uses import Binding
from cylint.syntax import nodes
from cylint.syntax.ranges import header_end, suite_end
from cylint.syntax.walk import blocks

Placed = TypeVar("Placed", nodes.Name, Binding)

_offset = attrgetter("at")


def body_range(loop: nodes.For | nodes.While, ctx: Context) -> range:
    """The offsets of what the loop repeats: not its header, and not its `else`."""
    return range(header_end(ctx.source, loop.at), suite_end(ctx.source, loop.at))


def within(placed: Sequence[Placed], offsets: range) -> Sequence[Placed]:
    """Those that lie in a range, out of a list in source order."""
    first = bisect_left(placed, offsets.start, key=_offset)
    return placed[first : bisect_left(placed, offsets.stop, first, key=_offset)]


def loops_around(node: nodes.Node, ctx: Context) -> list[nodes.For | nodes.While]:
    """The loops that repeat this node, innermost first."""
    loops = (each for each in ctx.ancestors(node) if isinstance(each, nodes.For | nodes.While))
    return [loop for loop in loops if node.at in body_range(loop, ctx)]


def block_of(node: nodes.Node, ctx: Context) -> list[nodes.Stmt]:
    """The statements that stand in one block with this one. Empty for any other node."""
    owner = ctx.parent(node)
    bodies = blocks(owner) if isinstance(owner, nodes.Stmt) else [getattr(owner, "body", [])]
    return next((each for each in bodies if isinstance(each, list) and node in each), [])
