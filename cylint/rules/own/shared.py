"""The ownership analysis as the rules' source of facts, and the words that they share."""

from collections.abc import Iterator

from cylint.findings import Related
from cylint.flow.ownership.analysis import Ownership
from cylint.flow.ownership.facts import Fact
from cylint.flow.ownership.memory import Kind, Resource, Step, Store
from cylint.rules.context import Context
from cylint.rules.registry import deriver
from cylint.syntax import nodes


def ownership(ctx: Context) -> Ownership:
    return ctx.project.shared(Ownership, ctx.project, ctx.options.ownership)


@deriver
def ownership_facts(definition: nodes.FunctionDef, ctx: Context) -> Iterator[Fact]:
    if ctx.function is not None:
        yield from ownership(ctx).facts(ctx.function)


def story(*steps: tuple[Step | None, str]) -> tuple[Related, ...]:
    """The steps that are known, as related locations."""
    return tuple(Related(step.span, message) for step, message in steps if step is not None)


def acquisition(value: Resource) -> tuple[Step | None, str]:
    acquired = (each.origin for each in value.enclosing if each.kind is Kind.ACQUIRED)
    return next(acquired, None), "acquired here"


def inner_store(store: Store | None) -> tuple[Step | None, str]:
    """Where a callee stores the pointer."""
    is_in_callee = store is not None and store.innermost != store.step
    return store.innermost if store and is_in_callee else None, "the pointer is stored here"


def name_of(resource: Resource) -> str:
    """A parameter, a field or a new object, in backticks."""
    return f"`{resource.origin.text}`" if resource.origin else "a global"


def local_behind(value: Resource, owner: Resource) -> str:
    """The local variable, or the short-lived object, that a pointer points into."""
    if owner.kind is Kind.FRAME:
        return f"the local `{value.enclosing[-2].path.partition('.')[0]}`"
    return f"the object made by {name_of(owner)}" if owner.kind is Kind.CREATED else name_of(owner)
