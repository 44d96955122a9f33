from collections.abc import Iterator
from itertools import pairwise

from cylint.findings import Finding, Span
from cylint.rules.context import Context
from cylint.rules.gen.literals import literal_value
from cylint.rules.registry import rule
from cylint.syntax import nodes

_LITERALS = {nodes.Number, nodes.String, nodes.Constant, nodes.UnaryOp}


@rule("GEN204")
def constant_comparison(
    comparison: nodes.Compare | nodes.CompareChain, ctx: Context
) -> Iterator[Finding]:
    """Two literals are compared.

    The result is always the same. One side was probably meant to be a variable.

    Bad:
        def is_auto(mode):
            return "mode" == "auto"

    Good:
        def is_auto(mode):
            return mode == "auto"

    Not reported:
        `DEF` constants and enum members, and templates, whose literals differ between expansions.
    """
    if isinstance(comparison, nodes.CompareChain):
        operands = comparison.operands
    elif type(comparison.left) in _LITERALS:
        operands = [comparison.left, comparison.right]
    else:
        return
    for left, right in pairwise(operands):
        if None not in (literal_value(left), literal_value(right)):
            span = Span(ctx.source.path, ctx.span(left).start, ctx.span(right).end)
            yield Finding(span, "both sides of the comparison are constants")
