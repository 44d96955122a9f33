"""Which calls really raise: those that reach a `raise` statement that nothing catches."""

from dataclasses import dataclass

from cylint.flow.paths import may_catch
from cylint.semantic.scopes import FunctionScope, Scope
from cylint.semantic.symbols import Function, is_python_object
from cylint.syntax import nodes

# How many calls deep to look. A fixed depth ends recursion and gives every caller the same answer.
CALL_DEPTH = 3


@dataclass(frozen=True)
class Origin:
    """A `raise` statement, and the function that holds it."""

    statement: nodes.Raise
    function: FunctionScope


def propagates(function: Function) -> bool:
    """Whether an exception in the function reaches its caller."""
    written = function.signature.node
    if written is None or is_python_object(function.signature.result):
        return True
    if written.exception:
        return written.exception != "noexcept"
    return not function.extern and function.scope.module.directive(
        "legacy_implicit_noexcept"
    ) not in ("True", "true")


def raised_by_call(scope: Scope, call: nodes.Call, depth: int = CALL_DEPTH) -> Origin | None:
    function = scope.callee(call)
    if function is None or depth == 0 or not propagates(function) or function.definition is None:
        return None
    return scope.module.project.shared(raised_in, function.definition, depth - 1)


def raised_in(function: FunctionScope, depth: int = CALL_DEPTH) -> Origin | None:
    """The first exception that leaves the function's body."""
    for statement in function.index.all(nodes.Raise):
        if not is_caught(function, statement, statement):
            return Origin(statement, function)
    for call in function.index.all(nodes.Call):
        origin = raised_by_call(function, call, depth)
        if origin and not is_caught(function, call, origin.statement):
            return origin
    return None


def is_caught(function: FunctionScope, node: nodes.Node, raised: nodes.Raise) -> bool:
    """Whether a handler around `node` may catch what `raised` raises."""
    if not function.index.all(nodes.Handler):
        return False
    while parent := function.index.parents.get(node):
        handlers = parent.handlers if isinstance(parent, nodes.Try) and node in parent.body else ()
        if any(may_catch(handler, raised) for handler in handlers):
            return True
        node = parent
    return False
