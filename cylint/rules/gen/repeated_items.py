from collections.abc import Hashable, Iterator, Sequence

from cylint.findings import Finding, Fix, Related, Span
from cylint.rules.context import Context
from cylint.rules.gen.literals import literal_value
from cylint.rules.gen.removal import remove_item
from cylint.rules.registry import rule
from cylint.syntax import nodes
from cylint.syntax.walk import dotted_name


@rule("GEN201")
def repeated_dict_key(display: nodes.Dict, ctx: Context) -> Iterator[Finding]:
    """A dict display has the same key twice.

    Only the last value is kept. One of the keys was probably meant to be another.

    Bad:
        sizes = {"int": 4, "long": 8, "int": 2}

    Good:
        sizes = {"int": 4, "long": 8, "short": 2}

    Not reported:
        Keys that call a function, and a key that overrides one from `**other`.

    Fix:
        Removes an item that repeats the value too.
    """
    items = display.items
    for positions in _repeats([item.key for item in items]):
        values = [_identity(items[each].value) for each in positions]
        is_redundant = values[0] is not None and all(item.key for item in items)
        is_redundant &= len({ctx.text(items[each].value) for each in positions}) == 1
        keys = [key for each in positions if (key := items[each].key)]
        yield _finding("dict has the key", keys, items, positions[-1] if is_redundant else 0, ctx)


@rule("GEN202")
def repeated_set_element(display: nodes.Set, ctx: Context) -> Iterator[Finding]:
    """A set display has the same element twice.

    One of them was probably meant to be another.

    Bad:
        vowels = {"a", "e", "i", "o", "o"}

    Good:
        vowels = {"a", "e", "i", "o", "u"}

    Not reported:
        Elements that call a function.

    Fix:
        Removes the repeat.
    """
    items = display.items
    for positions in _repeats(items):
        elements = [items[each] for each in positions]
        yield _finding("set has the element", elements, items, positions[-1], ctx)


def _identity(expr: nodes.Expr | None) -> Hashable | None:
    """Equal for expressions that are sure to be equal. None if that cannot be told."""
    if isinstance(expr, nodes.Tuple):
        items = tuple(map(_identity, expr.items))
        return None if None in items else ("tuple", items)
    if expr is None:
        return None
    return ("name", name) if (name := dotted_name(expr)) else literal_value(expr)


def _repeats(exprs: Sequence[nodes.Expr | None]) -> list[list[int]]:
    positions: dict[Hashable, list[int]] = {}
    for position, expr in enumerate(exprs):
        if (identity := _identity(expr)) is not None:
            positions.setdefault(identity, []).append(position)
    return [found for found in positions.values() if len(found) > 1]


def _finding(
    subject: str, repeats: list[nodes.Expr], items: Sequence[nodes.Node], spare: int, ctx: Context
) -> Finding:
    """`spare` is the position of an item that can go, or 0.

    The finding is on the display's first item, where `# no-cython-lint` comments stand.
    """
    near: list[Span] = [ctx.span(each) for each in items[spare - 1 : spare + 2]] if spare else []
    edit = remove_item(ctx.source, near, 1) if near else None
    first, *others = map(ctx.span, repeats)
    return Finding(
        ctx.span(getattr(items[0], "key", None) or items[0]),
        f"{subject} `{' '.join(ctx.text(repeats[0]).split())}` {len(repeats)} times",
        related=(Related(first, "first here"), *(Related(each, "again here") for each in others)),
        fix=Fix("remove the repeat", (edit,), safe=True) if edit else None,
    )
