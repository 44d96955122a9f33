"""Tests that a path has passed, so that `if n: acquire` and `if n: release` go together."""

from cylint.syntax import nodes
from cylint.syntax.walk import integer_value, without_casts

_OPPOSITES = {"!=": "==", "is not": "==", ">=": "<", "<=": ">", "not in": "in"}


def constant_truth(expr: nodes.Expr) -> bool | None:
    """Whether a literal is true; None for anything else."""
    expr = without_casts(expr)
    if type(expr) is nodes.Constant:
        return expr.value in ("True", "...")
    value = integer_value(expr)
    return None if value is None else value != 0


def tested_operand(test: nodes.Expr) -> tuple[nodes.Expr, bool]:
    """Reduce `x != NULL`, `x is None` or `x == 0` to `x`, and whether the test means it is true."""
    if type(test) is nodes.Compare and test.op in ("==", "!=", "is", "is not"):
        for operand, other in ((test.left, test.right), (test.right, test.left)):
            truth = constant_truth(other)
            if truth is False or (truth and type(other) is nodes.Constant):
                return operand, truth == (test.op in ("==", "is"))
    return test, True


def condition(test: nodes.Expr) -> tuple[str | None, bool]:
    """A key for a test, and whether the test means that the key is true."""
    operand, sense = tested_operand(test)
    if type(operand) is not nodes.Compare:
        return spelling(operand), sense
    left, right = spelling(operand.left), spelling(operand.right)
    op = _OPPOSITES.get(operand.op, "==" if operand.op == "is" else operand.op)
    key = f"{left} {op} {right}" if left and right else None
    return key, sense != (operand.op in _OPPOSITES)


def spelling(expr: nodes.Expr) -> str | None:
    """An expression as words with spaces between, if it gives the same value when repeated."""
    match expr:
        case nodes.Name(id=word) | nodes.Number(text=word):
            return word
        case nodes.Attribute(value=value, name=name) if owner := spelling(value):
            return f"{owner}.{name}"
        case nodes.Cast(operand=operand):
            return spelling(operand)
        case nodes.Constant():
            return expr.value
        case nodes.UnaryOp(op=op, operand=operand) if inner := spelling(operand):
            return f"{op} {inner}"
        case nodes.Index(value=left, index=right) | nodes.BinOp(left=left, right=right):
            return _joined(getattr(expr, "op", "[]"), [left, right])
        case nodes.Call(function=function, args=args, keywords=[]) if args:
            return _joined("()", [function, *args])
        case nodes.Tuple(items=items):
            return _joined(",", items)
    return None


def _joined(operator: str, operands: list[nodes.Expr]) -> str | None:
    words = [spelling(each) for each in operands]
    return f"( {operator} {' '.join(filter(None, words))} )" if all(words) else None


def known_truth(conditions: dict[str, bool], key: str | None) -> bool | None:
    """What a path knows of a key. `x > 0` shows that `x` is true, and `x == a` not `x == b`."""
    if key is None or key in conditions:
        return conditions.get(key or "")
    subject, is_equality, _ = key.partition(" == ")
    if is_equality:
        others = (truth for each, truth in conditions.items() if each.startswith(f"{subject} == "))
        return False if any(others) else None
    if key.endswith(" > 0"):
        return False if conditions.get(key[:-4]) is False else None
    return conditions.get(f"{key} > 0") or None


def is_contradictory(conditions: dict[str, bool]) -> bool:
    """Whether `x in (a, b)` holds while `x == a` and `x == b` both fail."""
    for key, truth in conditions.items():
        subject, is_membership, members = key.partition(" in ( , ")
        if (
            truth
            and is_membership
            and all(
                conditions.get(f"{subject} == {each}") is False for each in members.split()[:-1]
            )
        ):
            return True
    return False


def without(conditions: dict[str, bool], place: str) -> dict[str, bool]:
    """What still holds after a write to a place."""
    return {
        key: truth
        for key, truth in conditions.items()
        if place not in key or not (f" {place} " in f" {key} " or f" {place}." in f" {key}")
    }
