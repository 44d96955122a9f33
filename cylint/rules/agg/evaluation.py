"""Whether an initialiser can be evaluated ahead of its statement, or straight into its target."""

from collections.abc import Iterator

from cylint.flow.initialisation_uses import mentions_by_name
from cylint.rules.agg.destinations import constructed_struct, is_dict_call
from cylint.rules.context import Context
from cylint.semantic.symbols import Enum, EnumMember, Imported, Struct, Variable
from cylint.semantic.types import Array, Pointer, Primitive
from cylint.syntax import nodes
from cylint.syntax.walk import NodeIndex, children, dotted_name, walk

_LITERALS = (nodes.Number, nodes.String, nodes.Constant, nodes.SizeOf)
_CONTAINERS = (nodes.List, nodes.Tuple, nodes.Dict, nodes.DictItem, nodes.Keyword)
_OPERATORS = (nodes.UnaryOp, nodes.BinOp, nodes.BoolOp, nodes.Compare, nodes.Conditional)
# What is inside these is evaluated many times, later, or not as a value.
_BARRIERS = (nodes.Comprehension, nodes.Lambda, nodes.While, nodes.Case, nodes.Handler)
_NOT_VALUES = (nodes.FString, nodes.SizeOf, nodes.AddressOf, nodes.FunctionDef, nodes.ClassDef)
_STATEMENTS = nodes.Stmt.__subclasses__()
_C_VALUES = Primitive | Pointer | Array | Struct | Enum


def can_move_ahead(expr: nodes.Expr, statement: nodes.Stmt, ctx: Context) -> bool:
    """Whether evaluating it just before the statement is possible at all."""
    if any(mentions(expr, name) for name in _bound_on_the_way(statement)):
        return False
    for node, parent in _steps_up(expr, statement, ctx):
        if isinstance(parent, (*_BARRIERS, *_NOT_VALUES)):
            return False
        # The test before it may be what makes it safe to evaluate.
        if _may_skip(node, parent) and not _is_fixed(expr, ctx):
            return False
        # Beside a literal, a variable would make Cython go through a Python object.
        if isinstance(parent, nodes.Conditional) and any(
            isinstance(arm, nodes.Dict | nodes.List) or is_dict_call(arm, ctx)
            for arm in (node, parent.body, parent.orelse)
        ):
            return False
    return True


def moves_unnoticed(expr: nodes.Expr, statement: nodes.Stmt, ctx: Context) -> bool:
    """Whether the program does the same if it is evaluated just before the statement."""
    if _is_fixed(expr, ctx):
        return True
    earlier = list(_evaluated_before(expr, statement, ctx))
    if _only_reads(expr, ctx):
        return all(_only_reads(each, ctx) or _is_callee(each, ctx) for each in earlier)
    if earlier and any(isinstance(each, nodes.Walrus) for each in walk(expr)):
        return False
    return all(_is_fixed(each, ctx) or _is_callee(each, ctx) for each in earlier)


def fills_unnoticed(target: nodes.Name, value: nodes.Expr, ctx: Context) -> bool:
    """Whether nothing can see the variable while `value` is written to it member by member."""
    variable = ctx.resolve(target)
    if ctx.function is None or variable is None or variable.scope is not ctx.function:
        return False
    written = getattr(variable.node, "type", None)
    if written is None or isinstance(written, nodes.ReferenceType) or mentions(value, target.id):
        return False
    if _is_fixed(value, ctx):
        return True
    catches = any(isinstance(each, nodes.Try | nodes.With) for each in ctx.ancestors(value))
    has_closure = any(kind in ctx.index.by_kind for kind in (nodes.FunctionDef, nodes.Lambda))
    if (catches or has_closure) and not _only_reads(value, ctx):
        return False
    return _takers_of_address(target.id, ctx) <= {nodes.Call}


def mentions(expr: nodes.Expr, name: str) -> bool:
    return any(isinstance(each, nodes.Name) and each.id == name for each in walk(expr))


def is_in_parallel_block(statement: nodes.Stmt, ctx: Context) -> bool:
    """Threads get their own copy of a variable only if it is assigned as a whole."""
    for each in ctx.ancestors(statement):
        heads = [each.iterable] if isinstance(each, nodes.For) else []
        if isinstance(each, nodes.With):
            heads = [item.manager for item in each.items if isinstance(item, nodes.WithItem)]
        for head in heads:
            name = ctx.scope.qualified_name(getattr(head, "function", head)) or ""
            if name.rpartition(".")[2] in ("prange", "parallel"):
                return True
    return False


def _bound_on_the_way(statement: nodes.Stmt) -> Iterator[str]:
    """Names that get their value while the statement's own expressions are evaluated."""
    if isinstance(statement, nodes.CDeclaration):
        yield from (each.name for each in statement.variables)
    for part in walk(*children(statement), skip=_STATEMENTS):
        if isinstance(part, nodes.Walrus | nodes.WithItem) and part.target:
            yield from (each.id for each in walk(part.target) if isinstance(each, nodes.Name))


def _steps_up(
    node: nodes.Node, statement: nodes.Stmt, ctx: Context
) -> Iterator[tuple[nodes.Node, nodes.Node]]:
    while node is not statement and (parent := ctx.parent(node)):
        yield node, parent
        node = parent


def _may_skip(node: nodes.Node, parent: nodes.Node) -> bool:
    if isinstance(parent, nodes.BoolOp | nodes.Conditional | nodes.If | nodes.With):
        return node is not children(parent)[0]
    return isinstance(parent, nodes.Assert | nodes.CompareChain)


def _evaluated_before(
    expr: nodes.Expr, statement: nodes.Stmt, ctx: Context
) -> Iterator[nodes.Node]:
    for node, parent in _steps_up(expr, statement, ctx):
        parts = children(parent)
        if isinstance(parent, nodes.Assign | nodes.AnnotatedAssign):
            parts.reverse()
        for part in parts[: parts.index(node)]:
            if isinstance(part, nodes.Branch):
                yield part.test
            elif isinstance(part, nodes.CVariable):
                yield from filter(None, [part.value])
            elif not isinstance(part, nodes.TypeExpr):
                yield part


def _is_callee(node: nodes.Node, ctx: Context) -> bool:
    """A C function or method, which is not looked up until it is called."""
    call = ctx.parent(node)
    if not isinstance(call, nodes.Call) or call.function is not node or not dotted_name(node):
        return False
    return ctx.scope.callee(call) is not None


def _operands(node: nodes.Node, ctx: Context) -> list[nodes.Node] | None:
    """The parts of a node that itself can neither fail nor change anything; otherwise None."""
    match node:
        case nodes.Call() if is_dict_call(node, ctx) or constructed_struct(node, ctx):
            return [*node.args, *node.keywords]
        case nodes.Cast(operand=operand):
            return [operand]
        case nodes.BinOp(op="/" | "//" | "%" | "**"):
            return None
        case nodes.AddressOf(operand=nodes.Name()):
            return []
    if isinstance(node, _LITERALS) or isinstance(ctx.resolve(node), EnumMember):
        return []
    return children(node) if isinstance(node, (*_CONTAINERS, *_OPERATORS)) else None


def _is_fixed(node: nodes.Node, ctx: Context) -> bool:
    """Made of constants and of C locals that nothing points to: no call can change it."""
    operands = _operands(node, ctx)
    if operands is not None:
        return all(_is_fixed(each, ctx) for each in operands)
    if isinstance(node, nodes.Attribute) and isinstance(ctx.type_of(node.value), Struct):
        return _is_fixed(node.value, ctx)
    variable = ctx.resolve(node)
    return (
        isinstance(node, nodes.Name)
        and isinstance(variable, Variable)
        and variable.scope is ctx.function
        and isinstance(variable.type, _C_VALUES)
        and not isinstance(getattr(variable.node, "type", None), nodes.ReferenceType)
        and not _takers_of_address(node.id, ctx)
    )


def _only_reads(node: nodes.Node, ctx: Context) -> bool:
    """It runs no other code and cannot raise."""
    operands = _operands(node, ctx)
    match node:
        case _ if operands is not None:
            return all(_only_reads(each, ctx) for each in operands)
        case nodes.AddressOf(operand=operand):
            return _only_reads(operand, ctx)
        case nodes.Index(value=base, index=index) if isinstance(ctx.type_of(base), Pointer | Array):
            return _only_reads(base, ctx) and _only_reads(index, ctx)
        case nodes.Name() | nodes.Attribute() if isinstance(ctx.type_of(node), _C_VALUES):
            owner = getattr(node, "value", None)
            is_plain = owner is None or dotted_name(owner) or _only_reads(owner, ctx)
            return bool(is_plain) and not isinstance(ctx.resolve(node), Imported)
    return False


def _takers_of_address(name: str, ctx: Context) -> set[type]:
    """The kinds of node that are given a pointer into the variable."""
    known = ctx.project.shared(_known_takers, ctx.index)
    if name not in known:
        uses = ctx.project.shared(mentions_by_name, ctx.index).get(name, [])
        known[name] = {type(ctx.parent(each)) for use in uses if (each := _address(use, ctx))}
    return known[name]


def _known_takers(index: NodeIndex) -> dict[str, set[type]]:
    return {}


def _address(use: nodes.Expr, ctx: Context) -> nodes.Expr | None:
    """The `&x`, `&x.member` or `x.array` that a use of `x` is the root of."""
    parent = ctx.parent(use)
    while isinstance(parent, nodes.Attribute | nodes.Index) and parent.value is use:
        use, parent = parent, ctx.parent(parent)
    if isinstance(parent, nodes.AddressOf):
        return parent
    is_target = isinstance(parent, nodes.Assign) and use in parent.targets
    return use if isinstance(ctx.type_of(use), Array) and not is_target else None
