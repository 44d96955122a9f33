"""What the rules about loops share."""

from cylint.rules.context import Context
from cylint.syntax import nodes
from cylint.syntax.ranges import header_end, suite_end
from cylint.syntax.source import SourceFile


def body_range(loop: nodes.For | nodes.While, ctx: Context) -> range:
    """The offsets of what the loop repeats: not its header, and not its `else`."""
    return ctx.project.shared(_suite_range, ctx.source, loop.at)


def _suite_range(source: SourceFile, header: int) -> range:
    return range(header_end(source, header), suite_end(source, header))


def loops_around(node: nodes.Node, ctx: Context) -> list[nodes.For | nodes.While]:
    """The loops that repeat this node, innermost first."""
    loops = (each for each in ctx.ancestors(node) if isinstance(each, nodes.For | nodes.While))
    return [loop for loop in loops if node.at in body_range(loop, ctx)]
