"""Offer initialisers, and locals that start without a value, to the rules that take them."""

from collections.abc import Iterator

from cylint.flow.initialisation import Local, unfilled_locals
from cylint.rules.agg.initialisers import Initialiser, initialiser_at
from cylint.rules.context import Context
from cylint.rules.registry import deriver
from cylint.syntax import nodes


@deriver
def initialisers(expr: nodes.Call | nodes.Dict | nodes.List, ctx: Context) -> Iterator[Initialiser]:
    initialiser = initialiser_at(expr, ctx)
    if initialiser and not isinstance(ctx.parent(expr), nodes.Attribute):
        yield initialiser


@deriver
def locals_without_value(_: nodes.FunctionDef, ctx: Context) -> Iterator[Local]:
    if ctx.function:
        yield from unfilled_locals(ctx.function)
