import builtins
from collections.abc import Hashable, Iterator

from cylint.findings import Finding, Related
from cylint.flow.dispatch import Dispatch
from cylint.flow.fallback import Fallback, fallback_of, result_of
from cylint.rules.att.dispatches import head_span, twins
from cylint.rules.att.elsewhere import handled_elsewhere
from cylint.rules.att.wording import listing
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.semantic.enums import Member, member_of
from cylint.semantic.headers import model
from cylint.semantic.headers.lookup import definition_of
from cylint.semantic.symbols import Enum
from cylint.syntax import nodes
from cylint.syntax.walk import walk

NEVER = 2.0
# The share of the members that a dispatch must list before it is taken to mean all of them:
# when the missing ones are the enum's last, as after an upgrade, and when they are scattered.
_LEAST_SHARE = {
    Fallback.RAISES: (0.5, 0.65),
    Fallback.UNSET: (0.6, 0.7),
    Fallback.PLACEHOLDER: (0.6, 0.7),
    Fallback.LOOKUP: (0.6, 0.75),
    Fallback.NONE: (0.6, NEVER),
    Fallback.DECLINES: (0.6, NEVER),
    Fallback.WORKS: (0.7, NEVER),
    Fallback.SKIPS: (0.75, NEVER),
    Fallback.DELEGATES: (NEVER, NEVER),
}
_LEAST_SHARE_FOR_SLOTS = 0.3


@rule("ATT001")
def missing_enum_members(dispatch: Dispatch, ctx: Context) -> Iterator[Finding]:
    """A dispatch lists most members of an enum, but not all.

    Enums grow with each release of a C library, and the code that picks a case by member is
    easily forgotten. It still compiles. A call with a new member then raises, gets the
    default's placeholder, or leaves the result unset.

    The forms checked are `if` and `elif` with `==`, `is`, `in` or `or`; a run of `if`
    statements; a chain of conditional expressions; `match`; and a dict keyed by member. The
    enum may be a C enum or a Python enum class.

    Bad:
        cdef enum Unit:
            METRE
            FOOT
            YARD
            MILE

        cdef double in_metres(Unit unit) except -1:
            if unit == METRE:
                return 1.0
            elif unit == FOOT:
                return 0.3048
            elif unit == YARD:
                return 0.9144
            raise ValueError("unknown unit")

    Good:
        cdef enum Unit:
            METRE
            FOOT
            YARD
            MILE

        cdef double in_metres(Unit unit) except -1:
            if unit == METRE:
                return 1.0
            elif unit == FOOT:
                return 0.3048
            elif unit == YARD:
                return 0.9144
            elif unit == MILE:
                return 1609.344
            raise ValueError("unknown unit")

    Not reported:
        A last member that counts the others (`_MAX`, `_COUNT`, `NUM_OPTIONS`), and members
        such as `UNKNOWN` or `NONE`. Aliases of a listed value, and members that the header no
        longer has. Bit flags. Tests for a small
        subset. A member that the function deals with in another place. A default that does
        the work of the one member left, or passes the value on. A translation that already
        uses every member of the other enum. A gap in the middle of the enum, when the default
        is `NotImplementedError`, an implicit None or real work.
    """
    enumeration = dispatch.enumeration
    if dispatch.is_open or len(dispatch.arms) < 2 or enumeration.is_flags:
        return
    group = twins(dispatch) or [dispatch]
    if dispatch is not group[0]:
        return
    handled = {value for each in group for value in each.handled}
    missing = _missing(dispatch, handled)
    if missing:
        missing = _missing(dispatch, handled | handled_elsewhere(dispatch, ctx))
    fallback = fallback_of(dispatch)
    if not missing or not _means_all(dispatch, fallback, missing) or _has_no_target_left(dispatch):
        return
    names = [each.name for each in _confirmed_by_header(dispatch, missing, ctx)]
    if not names:
        return
    yield Finding(
        head_span(ctx.source, dispatch.node),
        f"dispatch on `{enumeration.name}` misses {listing(names)}",
        help=f"an unlisted member {fallback.value}: add a case, or name it in one that rejects it",
        related=tuple(
            Related(head_span(each.scope.source, each.node), "also missing here")
            for each in group[1:]
        ),
        items=tuple(names),
    )


def _missing(dispatch: Dispatch, handled: set[Hashable]) -> list[Member]:
    return [each for each in dispatch.enumeration.cases if each.value not in handled]


def _confirmed_by_header(dispatch: Dispatch, missing: list[Member], ctx: Context) -> list[Member]:
    """Without the members that the header, if it is found, has dropped or shows to be aliases."""
    enum = dispatch.enumeration.symbol
    defined = definition_of(enum, ctx.module) if isinstance(enum, Enum) else None
    if not isinstance(defined, model.Enumeration):
        return missing
    values = {each.name: each.value or each.name for each in defined.members}
    values = {name: values.get(value, value) for name, value in values.items()}

    def value_of(member: Member) -> str | None:
        return values.get(member.symbol.c_name.rpartition("::")[2])

    handled = {value_of(each.member) for each in dispatch.labels}
    return [each for each in missing if value_of(each) not in (None, *handled)]


def _means_all(dispatch: Dispatch, fallback: Fallback, missing: list[Member]) -> bool:
    cases = dispatch.enumeration.cases
    listed = sum(each.value in dispatch.handled for each in cases)
    share = listed / (listed + len(missing))
    if fallback is Fallback.WORKS and len(missing) == 1:
        return False
    if sum(not arm.is_final for arm in dispatch.arms) * 2 > len(dispatch.arms):
        return False  # A table of decisions, in which the member is one input of several.
    if fallback is Fallback.SKIPS and len(dispatch.arms) < 4:
        return False
    if fallback in (Fallback.RAISES, Fallback.DECLINES, Fallback.UNSET) and _picks_slots(dispatch):
        return share >= _LEAST_SHARE_FOR_SLOTS
    newest = {*cases[-len(missing) :]}.intersection(missing)
    is_outgrown = missing[-1] is cases[-1] and len(newest) > 0.75 * len(missing)
    is_pair = listed < 3 and len(missing) > 1
    return not is_pair and share >= _LEAST_SHARE[fallback][not is_outgrown]


def _picks_slots(dispatch: Dispatch) -> bool:
    """Whether it stores the address of a field, as a helper for a `void*` argument does."""
    return any(
        isinstance(part, nodes.AddressOf) and isinstance(part.operand, nodes.Attribute)
        for arm in dispatch.arms
        for statement in arm.body
        if isinstance(statement, nodes.Assign)
        for part in walk(statement.value, skip=[nodes.Call])
    )


def _has_no_target_left(dispatch: Dispatch) -> bool:
    """Whether it translates one to one into another enum, all of whose members it has used."""
    results = [result_of(arm.body) for arm in dispatch.arms]
    if all(_is_unresolved_constant(dispatch, each) for each in results):
        return True
    targets = [member_of(dispatch.scope, each) if each else None for each in results]
    if targets[0] is None or None in targets:
        return False
    used = {each.value for each in targets if each}
    is_one_to_one = len(used) == len(dispatch.labels)
    return is_one_to_one and all(each.value in used for each in targets[0].enumeration.cases)


def _is_unresolved_constant(dispatch: Dispatch, value: nodes.Expr | None) -> bool:
    is_name = isinstance(value, nodes.Name) and not hasattr(builtins, value.id)
    return is_name and value is not None and dispatch.scope.resolve(value) is None
