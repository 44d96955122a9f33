"""What a function does that its callers can see, for each of the ways in which it returns."""

from collections.abc import Hashable

from msgspec import Struct

from cylint.flow.ownership.machine import Machine
from cylint.flow.ownership.memory import (
    ELEMENT,
    RESULT,
    Duty,
    Kind,
    Memory,
    Place,
    Release,
    Resource,
    Store,
)
from cylint.flow.paths import Jump
from cylint.semantic.symbols import Class
from cylint.semantic.types import Pointer

# A function with more distinct ways to return than this has no summary.
MAX_CASES = 24


class Case(Struct):
    """One way to return, in terms of the function's own resources."""

    # Whether an argument, by position, is true or non-null on this path.
    requires: dict[int, bool]
    result: Resource | None
    writes: dict[Place, tuple[Resource | None, Store]]
    released: dict[Resource, Release]
    null: frozenset[Resource]
    escaped: set[Resource]
    # The new objects and resources that outlast the call.
    objects: set[Resource]
    duties: dict[Resource, Duty]

    def key(self) -> Hashable:
        writes = frozenset((place, value) for place, (value, _) in self.writes.items())
        return self.result, writes, frozenset(self.released), self.null

    def disposes_of(self, resource: Resource) -> bool:
        is_null_argument = (
            resource.position is not None and self.requires.get(resource.position) is False
        )
        return resource in self.released or resource in self.null or is_null_argument


class Summary(Struct, frozen=True):
    cases: list[Case]
    # The positions of the arguments that it releases, keeps or finds null on a path that raises.
    taken_on_raise: set[int]
    # The positions of the pointers that it follows.
    uses: set[int]

    def may_release(self, position: int) -> bool:
        return any(each.position == position for case in self.cases for each in case.released)

    def stores_pointer_in(self, position: int) -> bool:
        return any(
            holder.position == position and value and isinstance(value.type, Pointer)
            for case in self.cases
            for (holder, _), (value, _) in case.writes.items()
        )


def summarise(machine: Machine, exits: list[tuple[Jump, Memory]]) -> Summary | None:
    function = machine.function
    stable = {
        each.name: position
        for position, each in enumerate(function.parameters)
        if function.names and not each.values
    }
    cases: dict[Hashable, Case] = {}
    taken_on_raise: set[int] = set()
    for jump, memory in exits:
        if memory.has_forgotten:
            return None
        requires = {stable[key]: truth for key, truth in memory.conditions.items() if key in stable}
        if jump.kind == "raise":
            taken_on_raise |= _touched_parameters(machine, memory)
            taken_on_raise |= {position for position, truth in requires.items() if not truth}
            continue
        case = _case(machine, memory, requires)
        first = cases.setdefault(case.key(), case)
        first.requires = dict(first.requires.items() & requires.items())
        first.escaped |= case.escaped
    return (
        Summary(list(cases.values()), taken_on_raise, machine.used_parameters)
        if len(cases) <= MAX_CASES
        else None
    )


def _touched_parameters(machine: Machine, memory: Memory) -> set[int]:
    stored = (
        value
        for (holder, _), value in memory.slots.items()
        if holder is not machine.frame and value
    )
    touched = (*memory.released, *memory.escaped, *stored, *(holder for holder, _ in memory.stores))
    return {position for each in touched if (position := each.ancestry[-1].position) is not None}


def _case(machine: Machine, memory: Memory, requires: dict[int, bool]) -> Case:
    result = memory.slots.get((machine.frame, RESULT))
    outside = memory.outside()
    roots = [*outside, *filter(None, [result])]
    # What is inside a new object in a field is left out, or nested wrappers would multiply.
    parts = [
        value
        for (holder, path), value in memory.slots.items()
        if value
        and value.kind is Kind.CREATED
        and isinstance(value.type, Class)
        and value is not result
        and holder is not machine.frame
        and ELEMENT not in path
    ]
    hidden = memory.reachable(parts, objects_only=True)
    holders = memory.reachable(roots)
    writes = {
        place: (memory.slots[place], store)
        for place, store in memory.stores.items()
        if place in memory.slots
        and place[0] in holders
        and not (place[0].kind is Kind.CREATED and place[0] in hidden)
    }
    escaped = {
        each for each in (*memory.escaped, *hidden) if each.kind is Kind.GIVEN or each is result
    }
    # A pointer into an object that dies in the callee is reported there, and only there.
    alive = memory.reachable(roots, objects_only=True) - memory.escaped
    is_shared = result in memory.duties and result in memory.reachable(outside)
    duties = memory.duties | ({result: Duty.LENT} if result and is_shared else {})
    released = {
        each: release for each, release in memory.released.items() if each.kind is Kind.GIVEN
    }
    return Case(
        requires,
        result,
        writes,
        released,
        memory.null,
        escaped,
        alive | set(filter(None, [result])),
        duties,
    )
