"""Walk the paths through a function, carrying one state along each.

The number of states is capped and surplus paths are dropped, so cost is linear and every state
stands for a path that the source really has.
"""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from copy import copy
from typing import Any, Generic, Literal, Self, TypeVar

from msgspec import Struct

from cylint.flow.conditions import (
    condition,
    constant_truth,
    is_contradictory,
    known_truth,
    spelling,
    without,
)
from cylint.syntax import nodes
from cylint.syntax.walk import dotted_name

MAX_PATHS = 24
MAX_CONDITIONS = 24
# Loops nested deeper than this run once, not twice.
MAX_REPEATED_LOOPS = 2

_BRANCH_HINTS = ("likely", "unlikely", "cython.likely", "cython.unlikely")

JumpKind = Literal["return", "raise", "break", "continue"]


class Jump(Struct, frozen=True):
    """How a path leaves a block. `node` is None at the end of the function."""

    kind: JumpKind
    node: nodes.Node | None


class PathState(ABC):
    def __init__(self) -> None:
        # Replaced and never changed in place, so that copies can share them.
        self.conditions: dict[str, bool] = {}
        # The jumps that wait for the `finally` blocks being run; None for no jump.
        self.pending: tuple[Jump | None, ...] = ()
        # Set by a call that never returns.
        self.has_ended = False

    def fork(self) -> Self:
        """An independent copy. Extend it to copy whatever a subclass changes in place."""
        return copy(self)

    def absorb(self, other: Self) -> None:
        """Stand for another state with the same key too."""
        if self.conditions is not other.conditions:
            shared = other.conditions.items()
            self.conditions = dict(each for each in self.conditions.items() if each in shared)

    @abstractmethod
    def key(self) -> Hashable:
        """States with equal keys are merged."""


State = TypeVar("State", bound=PathState)


class PathWalker(ABC, Generic[State]):
    """Subclasses give meaning to simple statements and expressions, changing the state in place."""

    def __init__(self) -> None:
        self.dropped_paths = False
        self.try_depth = 0
        # Those being run, outermost first.
        self.loops: list[nodes.Stmt] = []
        self._jumps: list[tuple[Jump, State]] = []
        self._handling: list[Jump] = []

    @abstractmethod
    def execute(self, statement: nodes.Stmt, state: State) -> None:
        """Any statement without a body. For `return` and `raise`, the walker then jumps."""

    @abstractmethod
    def evaluate(self, expr: nodes.Expr, state: State) -> object:
        """An expression in the header of a compound statement."""

    @abstractmethod
    def bind(self, target: nodes.Expr, origin: nodes.Expr | None, state: State) -> None:
        """A loop, `with` or `except` target. `origin`, a `for`'s iterable, is not yet evaluated."""

    def test(self, test: nodes.Expr, state: State) -> tuple[State | None, State | None]:
        """The states in which a test without `and`, `or` and `not` is true, and false."""
        self.evaluate(test, state)
        return state, state.fork()

    def may_skip(self, loop: nodes.For) -> bool:
        """Whether to follow the path on which a loop's body never runs."""
        return True

    def key(self, state: State) -> Hashable:
        """States with equal keys are merged."""
        return state.key()

    def interrupt(self, state: State) -> None:
        """Make the state at the start of a `try` stand for an exception anywhere in its body."""

    def throw(self, node: nodes.Node, state: State) -> None:
        """Note that an exception may start here. The path itself goes on."""
        self._jumps.append((Jump("raise", node), state.fork()))

    def forget(self, target: nodes.Expr, state: State) -> None:
        """Drop the conditions on a place that is written other than by an assignment statement."""
        if isinstance(target, nodes.Tuple | nodes.List):
            for item in target.items:
                self.forget(item, state)
        elif state.conditions:
            while isinstance(target, nodes.Index):
                target = target.value
            state.conditions = without(state.conditions, spelling(target) or "?")

    def run(self, body: list[nodes.Stmt], state: State) -> list[tuple[Jump, State]]:
        """Each way out of a function's body, with the state there."""
        ended = self._block(body, [state])
        return [*self._jumps, *((Jump("return", None), each) for each in ended)]

    def _merged(self, states: list[State]) -> list[State]:
        if len(states) < 2:
            return states
        kept: dict[Hashable, State] = {}
        for state in states:
            first = kept.setdefault((self.key(state), state.pending), state)
            if first is not state:
                first.absorb(state)
        self.dropped_paths |= len(kept) > MAX_PATHS
        return list(kept.values())[:MAX_PATHS]

    def _block(self, body: list[nodes.Stmt], states: list[State]) -> list[State]:
        for statement in body:
            if not states:
                break
            if walk := _COMPOUND.get(type(statement)):
                states = self._merged(walk(self, statement, states))
                continue
            for state in states:
                self.execute(statement, state)
                self._note_assignments(statement, state)
            states = [each for each in states if not each.has_ended]
            if kind := _JUMPS.get(type(statement)):
                jump = Jump(kind, statement)
                if self._handling and type(statement) is nodes.Raise and not statement.exception:
                    jump = self._handling[-1]
                self._jumps += [(jump, state) for state in states]
                return []
        return states

    def _note_assignments(self, statement: nodes.Stmt, state: State) -> None:
        assigned: Iterable[tuple[nodes.Expr, nodes.Expr | None]]
        if type(statement) is nodes.Assign:
            assigned = [(target, statement.value) for target in statement.targets]
        elif type(statement) is nodes.CDeclaration:
            assigned = [
                (nodes.Name(each.at, each.name), each.value)
                for each in statement.variables
                if each.value
            ]
        elif type(statement) is nodes.AugAssign:
            assigned = [(statement.target, None)]
        elif type(statement) is nodes.AnnotatedAssign:
            assigned = [(statement.target, statement.value)]
        else:
            return
        for target, value in assigned:
            self.forget(target, state)
            if value is not None and (truth := constant_truth(value)) is not None:
                _remember(state, spelling(target), truth)

    def branch(self, test: nodes.Expr, states: list[State]) -> tuple[list[State], list[State]]:
        """Split states into those where a test holds and those where it does not."""
        if type(test) is nodes.UnaryOp and test.op == "not":
            return self.branch(test.operand, states)[::-1]
        if type(test) is nodes.Call and test.args and dotted_name(test.function) in _BRANCH_HINTS:
            return self.branch(test.args[0], states)
        if type(test) is nodes.BoolOp:
            decided: list[State] = []
            order = 1 if test.op == "and" else -1
            for value in test.values:
                states, short = self.branch(value, states)[::order]
                decided += short
            decided = self._merged(decided)
            return (states, decided) if test.op == "and" else (decided, states)
        key, sense = condition(test)
        constant = constant_truth(test)
        outcomes: tuple[list[State], list[State]] = ([], [])
        for state in states:
            earlier = known_truth(state.conditions, key)
            known = constant if earlier is None else earlier == sense
            for truth, outcome, after in zip(
                (True, False), outcomes, self.test(test, state), strict=True
            ):
                if after is not None and known in (None, truth):
                    _remember(after, key, truth == sense)
                    if truth == sense or not is_contradictory(after.conditions):
                        outcome.append(after)
        return outcomes

    def _if(self, statement: nodes.If, states: list[State]) -> list[State]:
        ended: list[State] = []
        for branch in statement.branches:
            taken, states = self.branch(branch.test, states)
            ended += self._block(branch.body, taken)
        return ended + self._block(statement.orelse, states)

    def _match(self, statement: nodes.Match, states: list[State]) -> list[State]:
        ended: list[State] = []
        for state in states:
            self.evaluate(statement.subject, state)
        for case in statement.cases:
            ended += self._block(case.body, [state.fork() for state in states])
            if case.pattern.kind == "any" and case.guard is None:
                return ended
        return ended + states

    def _with(self, statement: nodes.With, states: list[State]) -> list[State]:
        for state in states:
            for item in statement.items:
                if isinstance(item, nodes.WithItem):
                    self.evaluate(item.manager, state)
                    self._bind(item.target, None, state)
        return self._block(statement.body, states)

    def _bind(self, target: nodes.Expr | None, origin: nodes.Expr | None, state: State) -> None:
        if target is not None:
            self.forget(target, state)
            self.bind(target, origin, state)

    def _loop(self, loop: nodes.For | nodes.While, states: list[State]) -> list[State]:
        outer_jumps, self._jumps = self._jumps, []
        finished: list[State] = []
        self.loops.append(loop)
        rounds = 2 if len(self.loops) <= MAX_REPEATED_LOOPS else 1
        seen: dict[Hashable, dict[str, bool]] = {}
        for done in range(rounds + 1):
            if isinstance(loop, nodes.While):
                states, ended = self.branch(loop.test, states)
                finished += ended
            elif done or self.may_skip(loop):
                finished += [state.fork() for state in states]
            if done == rounds:
                break
            states = self._unseen(states, seen)
            if isinstance(loop, nodes.For):
                for state in states:
                    self._bind(loop.target, loop.iterable, state)
            states = self._merged(self._block(loop.body, states) + self._take("continue"))
        if isinstance(loop, nodes.While) and not finished and constant_truth(loop.test) is None:
            finished = states  # It ends after more rounds than were followed.
        self.loops.pop()
        broken = self._take("break")
        outer_jumps += self._jumps
        self._jumps = outer_jumps
        return broken + self._block(loop.orelse, self._merged(finished))

    def _unseen(self, states: list[State], seen: dict[Hashable, dict[str, bool]]) -> list[State]:
        """Leave out the states that an earlier round of a loop has covered."""
        keyed = [(self.key(state), state) for state in states]
        unseen = [
            state
            for key, state in keyed
            if key not in seen or not seen[key].items() <= state.conditions.items()
        ]
        seen.update((key, state.conditions) for key, state in keyed)
        return unseen

    def _take(self, kind: str) -> list[State]:
        taken = [state for jump, state in self._jumps if jump.kind == kind]
        self._jumps = [each for each in self._jumps if each[0].kind != kind]
        return taken

    def _try(self, statement: nodes.Try, states: list[State]) -> list[State]:
        outer_jumps, self._jumps = self._jumps, []
        entry = [state.fork() for state in states] if statement.handlers else []
        for state in entry:
            self.interrupt(state)
        self.try_depth += 1
        states = self._block(statement.body, states)
        self.try_depth -= 1
        from_body, self._jumps = self._jumps, []
        states = self._block(statement.orelse, states)
        for handler in statement.handlers:
            caught = [each for each in from_body if _catches(handler, each[0])]
            starts = self._merged([state.fork() for state in [each[1] for each in caught] or entry])
            for state in starts:
                self._bind(handler.target, None, state)
            self._handling.append(caught[0][0] if caught else Jump("raise", handler))
            states += self._block(handler.body, starts)
            self._handling.pop()
        uncaught = [
            each
            for each in from_body
            if not any(_catches(one, each[0]) for one in statement.handlers)
        ]
        leaving, self._jumps = uncaught + self._jumps, outer_jumps
        if not statement.final:
            self._jumps += leaving
            return states
        return self._finally(statement.final, [*((None, each) for each in states), *leaving])

    def _finally(
        self, body: list[nodes.Stmt], arrivals: list[tuple[Jump | None, State]]
    ) -> list[State]:
        """Run the block once for all arrivals, each remembering where it was going."""
        firsts: dict[Hashable, Jump | None] = {}
        for jump, state in arrivals:
            state.pending += (firsts.setdefault((jump and jump.kind, self.key(state)), jump),)
        jumps_before = len(self._jumps)
        ended = self._block(body, self._merged([state for _, state in arrivals]))
        for _, state in self._jumps[jumps_before:]:
            state.pending = state.pending[:-1]
        continuing = []
        for state in ended:
            jump, state.pending = state.pending[-1], state.pending[:-1]
            if jump is None:
                continuing.append(state)
            else:
                self._jumps.append((jump, state))
        return continuing


def _remember(state: PathState, key: str | None, truth: bool) -> None:
    if key is not None and key not in state.conditions:
        kept = list(state.conditions.items())[1 - MAX_CONDITIONS :]
        state.conditions = dict([*kept, (key, truth)])


def _catches(handler: nodes.Handler, jump: Jump) -> bool:
    return jump.kind == "raise" and may_catch(handler, jump.node)


def may_catch(handler: nodes.Handler, origin: nodes.Node | None) -> bool:
    """False only if built-in exception types show that the handler lets it through."""
    raised = origin.exception if isinstance(origin, nodes.Raise) else None
    raised_type = _builtin_exception(raised.function if isinstance(raised, nodes.Call) else raised)
    caught = [_builtin_exception(each) for each in handler.types or ()]
    if raised_type is None or not caught:
        return True
    return any(each is None or issubclass(raised_type, each) for each in caught)


def _builtin_exception(expr: nodes.Expr | None) -> type | None:
    found = getattr(builtins, dotted_name(expr) or "", None) if expr else None
    return found if isinstance(found, type) else None


_COMPOUND: dict[type[nodes.Stmt], Callable[[PathWalker[Any], Any, list[Any]], list[Any]]] = {
    nodes.If: PathWalker._if,
    nodes.Match: PathWalker._match,
    nodes.With: PathWalker._with,
    nodes.For: PathWalker._loop,
    nodes.While: PathWalker._loop,
    nodes.Try: PathWalker._try,
}
_JUMPS: dict[type[nodes.Stmt], JumpKind] = {
    nodes.Return: "return",
    nodes.Raise: "raise",
    nodes.Break: "break",
    nodes.Continue: "continue",
}
