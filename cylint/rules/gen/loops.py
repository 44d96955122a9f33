"""What the rules about loops and blocks share."""

from bisect import bisect_left
from operator import attrgetter

from cylint.rules.context import Context
from cylint.syntax import nodes
from cylint.syntax.ranges import header_end, suite_end
from cylint.syntax.source import SourceFile
from cylint.syntax.walk import blocks


def body_range(loop: nodes.For | nodes.While, ctx: Context) -> range:
    """The offsets of what the loop repeats: not its header, and not its `else`."""
    return ctx.project.shared(_suite_range, ctx.source, loop.at)


def _suite_range(source: SourceFile, header: int) -> range:
    return range(header_end(source, header), suite_end(source, header))


def loops_around(node: nodes.Node, ctx: Context) -> list[nodes.For | nodes.While]:
    """The loops that repeat this node, innermost first."""
    loops = (each for each in ctx.ancestors(node) if isinstance(each, nodes.For | nodes.While))
    return [loop for loop in loops if node.at in body_range(loop, ctx)]


def block_of(node: nodes.Node, ctx: Context) -> list[nodes.Stmt]:
    """The statements that stand in one block with this one. Empty for any other node."""
    owner = ctx.parent(node)
    bodies = blocks(owner) if isinstance(owner, nodes.Stmt) else [getattr(owner, "body", [])]
    lists = (each for each in bodies if isinstance(each, list))
    return next((each for each in lists if position_in(each, node) is not None), [])


def position_in(block: list[nodes.Stmt], node: nodes.Node) -> int | None:
    position = bisect_left(block, node.at, key=attrgetter("at"))
    return position if node in block[position : position + 1] else None
