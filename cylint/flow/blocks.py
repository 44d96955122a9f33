"""Where a statement stands among its neighbours."""

from cylint.semantic.scopes import Scope
from cylint.syntax import nodes
from cylint.syntax.walk import NodeIndex

Position = tuple[list[nodes.Stmt], int]


def position(scope: Scope, index: NodeIndex, statement: nodes.Stmt) -> Position:
    """The block that holds a statement, and its place there."""
    return scope.module.project.shared(_positions, index.parents[statement])[statement]


def _positions(parent: nodes.Node) -> dict[nodes.Stmt, Position]:
    blocks = (getattr(parent, name, []) for name in ("body", "orelse", "final"))
    return {each: (block, place) for block in blocks for place, each in enumerate(block)}
