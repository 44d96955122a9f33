"""Where a bug of each kind can be planted.

Sites are chosen by syntax and spelling alone, never by what cylint's analysis can see. An edit
keeps every line where it was, so that findings before and after it can be compared.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from cylint.syntax import nodes
from cylint.syntax.ranges import header_span, span_of
from cylint.syntax.source import SourceFile
from cylint.syntax.walk import blocks, dotted_name, statements, walk, without_casts

_RELEASER = re.compile(r"free|destroy|release|delete", re.IGNORECASE)
_OWNER = re.compile(r"(^|_)(owner|parent|base|keepalive|ref)$")
_LEAST_LABELS = 4


@dataclass(frozen=True)
class Function:
    """`structs` has the names that its package gives to structs, and to no class."""

    node: nodes.FunctionDef
    source: SourceFile
    structs: frozenset[str]


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


Site = list[Edit]


def _replaced(function: Function, node: nodes.Node, text: str) -> Edit:
    span = span_of(function.source, node)
    lines = function.source.text.count("\n", span.start, span.end)
    padding = "\n" * lines if isinstance(node, nodes.Stmt | nodes.Branch) else "\\\n" * lines
    return Edit(span.start, span.end, text + padding)


def _without_item(function: Function, before: nodes.Node, item: nodes.Node) -> Edit:
    start, end = (span_of(function.source, each).end for each in (before, item))
    return Edit(start, end, "\n" * function.source.text.count("\n", start, end))


def _last_name(expr: nodes.Node) -> str:
    return (dotted_name(expr) or "").rpartition(".")[2]


def _is_self(expr: nodes.Expr) -> bool:
    return dotted_name(expr) == "self"


def _is_releaser(callee: nodes.Expr) -> bool:
    """A method of a field, such as a pool's `free` or a file system's `delete`, is not one."""
    name = dotted_name(callee) or ""
    return bool(_RELEASER.search(_last_name(callee))) and not name.startswith("self.")


def _released(statement: nodes.Node) -> str | None:
    """The `x` of `free(x)`, `check(destroy(&x))` and the like."""
    match statement:
        case nodes.ExprStatement(value=call):
            for each in walk(call):
                match each:
                    case nodes.Call(function=callee, args=[argument]) if _is_releaser(callee):
                        place = without_casts(argument)
                        return dotted_name(getattr(place, "operand", place))
    return None


def _deleted(function: Function, statement: nodes.Node) -> str | None:
    """The `x` of `del x`, if it is a field or the function makes something with `new`."""
    match statement:
        case nodes.Delete(targets=[nodes.Attribute() as field]):
            return dotted_name(field)
        case nodes.Delete(targets=[nodes.Name(id=name)]):
            makes = any(isinstance(each, nodes.New) for each in walk(function.node))
            return name if makes else None
    return None


def _freed_in(function: Function, body: list[nodes.Stmt]) -> set[str]:
    names = (_released(each) or _deleted(function, each) for each in statements(body))
    return set(filter(None, names))


def _handles_an_address(node: nodes.Node) -> bool:
    return any(isinstance(each, nodes.AddressOf | nodes.Cast) for each in walk(node))


def owners(function: Function) -> Iterator[Site]:
    """`self` passed beside an address becomes None, or `x.owner = y` goes beside a cast or `&`."""
    for each in walk(function.node):
        match each:
            case nodes.Call(args=args, keywords=keywords):
                values = [*args, *(keyword.value for keyword in keywords)]
                if values and _is_self(values[-1]) and any(map(_handles_an_address, values)):
                    yield [_replaced(function, values[-1], "None")]
            case nodes.Assign(targets=[nodes.Attribute(name=field)], value=nodes.Name()):
                if _OWNER.search(field) and _handles_an_address(function.node):
                    yield [_replaced(function, each, "pass")]


def null_stores(function: Function) -> Iterator[Site]:
    """`self.x = NULL` goes, after a statement that frees `self.x`. It is idle in `__dealloc__`."""
    if function.node.name == "__dealloc__":
        return
    for parent in (function.node, *statements(function.node.body)):
        for before, store in (pair for block in blocks(parent) for pair in pairwise(block)):
            match store:
                case nodes.Assign(
                    targets=[nodes.Attribute() as field], value=nodes.Constant(value="NULL")
                ) if dotted_name(field) in _freed_in(function, [before]):
                    yield [_replaced(function, store, "pass")]


def finally_clauses(function: Function) -> Iterator[Site]:
    """A `finally` that frees something becomes plain code after the `try` body."""
    code = function.source.skeleton
    for each in statements(function.node.body):
        if isinstance(each, nodes.Try) and _freed_in(function, each.final):
            keyword = code.rindex("finally", 0, each.final[0].at)
            site = [Edit(keyword, keyword + len("finally"), "if True")]
            if not each.handlers:
                head = header_span(function.source, each)
                site.append(Edit(head.start, head.end, "if True"))
            yield site


def releases(function: Function) -> Iterator[Site]:
    """A statement that frees a local, or a field in `__dealloc__`, goes."""
    parameters = {each.name for each in function.node.parameters}
    for each in statements(function.node.body):
        name = _released(each) or _deleted(function, each)
        is_local = name is not None and "." not in name and name not in parameters
        if is_local or (name and function.node.name == "__dealloc__"):
            yield [_replaced(function, each, "pass")]


def _labels(test: nodes.Expr) -> list[nodes.Expr]:
    """The constants, by their capitals, that `x == A` or `x in (A, B)` names."""
    match test:
        case nodes.Compare(op="in", right=nodes.Tuple(items=labels) | nodes.List(items=labels)):
            pass
        case nodes.Compare(op="==", right=label):
            labels = [label]
        case _:
            return []
    return labels if all(re.search("[A-Z]{2}", _last_name(each)) for each in labels) else []


def enum_members(function: Function) -> Iterator[Site]:
    """One label goes from an `if` chain of four or more that ends in `else: raise`."""
    for chain in statements(function.node.body):
        match chain:
            case nodes.If(branches=branches, orelse=[*_, nodes.Raise()]):
                groups = [_labels(each.test) for each in branches]
                if not all(groups) or sum(map(len, groups)) < _LEAST_LABELS:
                    continue
                for branch, labels in zip(branches, groups, strict=True):
                    if len(labels) == 1 and branch is not branches[0]:
                        yield [_replaced(function, branch, "")]
                    elif len(labels) > 2:
                        yield from ([_without_item(function, *pair)] for pair in pairwise(labels))


def _bare_struct_locals(function: Function) -> set[str]:
    """Those that are declared with no value, and never given one whole or with `memset`."""
    declared, filled = set[str](), set[str | None]()
    for each in walk(*function.node.body):
        match each:
            case nodes.CVariable(name=name, type=nodes.NamedType(name=kind), value=None):
                if kind.rpartition(".")[2] in function.structs:
                    declared.add(name)
            case nodes.Assign(targets=targets):
                filled.update(map(dotted_name, targets))
            case nodes.Call(function=callee, args=[first, *_]) if _last_name(callee) == "memset":
                filled.update(map(dotted_name, walk(first)))
    return declared - filled


def struct_members(function: Function) -> Iterator[Site]:
    """A keyword goes from `T(a=1, b=2)`, or the only store to one member of a local struct."""
    bare = _bare_struct_locals(function)
    stores: dict[str, dict[str, list[nodes.Assign]]] = {name: {} for name in sorted(bare)}
    for each in walk(*function.node.body):
        match each:
            case nodes.Call(function=callee, keywords=keywords):
                if _last_name(callee) in function.structs:
                    for before, item in pairwise(keywords):
                        yield [_without_item(function, before.value, item.value)]
            case nodes.Assign(targets=[nodes.Attribute(value=nodes.Name(id=local), name=member)]):
                if local in stores:
                    stores[local].setdefault(member, []).append(each)
    for members in stores.values():
        for store, *others in members.values():
            if len(members) > 1 and not others:
                yield [_replaced(function, store, "pass")]


@dataclass(frozen=True)
class Kind:
    """A planted bug counts as found only by a rule of `family`."""

    name: str
    family: str
    sites: Callable[[Function], Iterator[Site]]


# The kinds with the fewest sites come first, since a class or a function takes only one bug.
KINDS = (
    Kind("NULL store", "OWN", null_stores),
    Kind("finally", "OWN", finally_clauses),
    Kind("enum member", "ATT", enum_members),
    Kind("struct member", "AGG", struct_members),
    Kind("owner", "OWN", owners),
    Kind("release", "OWN", releases),
)
