"""Which members of a C local have been written by the time that it is read."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Self

from cylint.flow.initialisation_uses import Use, ancestors, overlap, uses_of
from cylint.flow.paths import PathState, PathWalker
from cylint.semantic.headers.layouts import MemberPath
from cylint.semantic.scopes import FunctionScope
from cylint.semantic.symbols import Enum, Struct, Variable
from cylint.semantic.types import Array, Pointer, Primitive
from cylint.syntax import nodes
from cylint.syntax.walk import dotted_name, walk

_BRANCHES = (nodes.If, nodes.Match, nodes.Handler)


@dataclass(frozen=True)
class Written:
    """What holds a value at one point: on every path there, and on at least one."""

    surely: frozenset[MemberPath] = frozenset()
    maybe: frozenset[MemberPath] = frozenset()

    def joined(self, other: Written) -> Written:
        return Written(self.surely & other.surely, self.maybe | other.maybe)


@dataclass(frozen=True)
class Local:
    """A C local that is declared without a value."""

    variable: Variable
    function: FunctionScope
    uses: list[Use]

    def written_at(self, uses: list[Use]) -> dict[Use, Written]:
        """The state before each of these uses, if any path reaches it."""
        walker = _Walker(self)
        walker.run(self.function.node.body, _State())
        reached = (use for use in uses if use in walker.before)
        return {use: self._with_earlier_rounds(use, walker.before[use]) for use in reached}

    def _with_earlier_rounds(self, use: Use, written: Written) -> Written:
        """The walker goes round a loop only so often."""
        around = ancestors(use.node, self.function)
        loops = [each for each in around if isinstance(each, nodes.For | nodes.While)]
        if not loops:
            return written
        in_loop = {
            each.path
            for each in self.uses
            if each.may_write
            and each.node is not use.node
            and loops[-1] in ancestors(each.node, self.function)
        }
        return Written(written.surely, written.maybe | in_loop)


def unfilled_locals(function: FunctionScope) -> Iterator[Local]:
    """Structs, and numbers whose address is taken. Those that start with a value are left out."""
    index = function.index
    declared = [each.name for each in index.all(nodes.CVariable) if each.value is None]
    annotated = (each.target for each in index.all(nodes.AnnotatedAssign) if each.value is None)
    declared += filter(None, map(dotted_name, annotated))
    # The locals of a generator, and those that a closure captures, live in a zeroed object.
    if not declared or function.node.is_async or index.all(nodes.Yield):
        return
    lent = {getattr(each.operand, "id", None) for each in index.all(nodes.AddressOf)}
    captured = _captured_names(function)
    for variable in map(function.names.get, dict.fromkeys(declared)):
        if not isinstance(variable, Variable) or variable.name in captured:
            continue
        kind = variable.type
        is_scalar = isinstance(kind, Primitive | Enum | Pointer) and variable.name in lent
        if is_scalar or struct_of(variable):
            uses = uses_of(variable, function)
            if len(uses) == 1 or (uses and not _is_filled_first(uses[0], function)):
                yield Local(variable, function, [_followed(each, function) for each in uses])


def struct_of(variable: Variable) -> Struct | None:
    """The type of a struct or of an array of structs."""
    kind = variable.type.element if isinstance(variable.type, Array) else variable.type
    return kind if isinstance(kind, Struct) else None


def _followed(use: Use, function: FunctionScope) -> Use:
    """A copy into another local counts as a read if that local goes to C with no more added."""
    assignment = function.index.parents[use.node]
    if use.kind != "copy" or not isinstance(assignment, nodes.Assign):
        return use
    target = assignment.targets[0]
    holder = function.names.get((dotted_name(target) or "").partition(".")[0])
    if not isinstance(holder, Variable) or not struct_of(holder):
        return use
    uses = function.module.project.shared(uses_of, holder, function)
    copied = next((each.path for each in uses if each.node is target), None)
    for later in uses:
        if copied is not None and later.node.at > use.node.at and overlap(later.path, copied):
            is_passed = later.kind == "read" and later.call and len(later.path) <= len(copied)
            return Use("read", use.path, use.node, later.call) if is_passed else use
    return use


def _captured_names(function: FunctionScope) -> set[str]:
    index = function.index
    generators = [each for each in index.all(nodes.Comprehension) if each.kind == "generator"]
    inner = walk(*index.all(nodes.FunctionDef), *index.all(nodes.Lambda), *generators)
    return {each.id for each in inner if isinstance(each, nodes.Name)}


def _is_filled_first(first: Use, function: FunctionScope) -> bool:
    if not first.may_write or first.path:
        return False
    return not any(isinstance(each, _BRANCHES) for each in ancestors(first.node, function))


class _State(PathState):
    written = Written()

    def key(self) -> Hashable:
        """All paths merge, so none is ever dropped."""
        return None

    def absorb(self, other: Self) -> None:
        super().absorb(other)
        self.written = self.written.joined(other.written)


class _Walker(PathWalker[_State]):
    def __init__(self, local: Local) -> None:
        super().__init__()
        self.before: dict[Use, Written] = {}
        self.inside: dict[nodes.Node, list[Use]] = {}
        for use in local.uses:
            for node in (use.node, *ancestors(use.node, local.function)):
                self.inside.setdefault(node, []).append(use)
                if isinstance(node, nodes.Stmt):
                    break

    def execute(self, statement: nodes.Node, state: _State) -> None:
        uses = self.inside.get(statement, [])
        for use in uses:
            # In `fill(&x) and x.a`, or `f(&x, x.a)`, there is no telling which comes first.
            lent = {each.path for each in uses if each.kind == "lend" and each.node is not use.node}
            now = Written(state.written.surely | lent, state.written.maybe | lent)
            self.before[use] = now.joined(self.before.get(use, now))
        if paths := {use.path for use in uses if use.may_write}:
            state.written = Written(state.written.surely | paths, state.written.maybe | paths)
            if self.try_depth:
                self.throw(statement, state)

    def evaluate(self, expr: nodes.Expr, state: _State) -> None:
        self.execute(expr, state)

    def bind(self, target: nodes.Expr, origin: nodes.Expr | None, state: _State) -> None:
        for part in filter(None, (origin, target)):
            self.execute(part, state)

    def may_skip(self, loop: nodes.For) -> bool:
        return False
