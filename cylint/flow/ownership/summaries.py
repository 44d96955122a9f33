"""What a call to a function does to its caller's state."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cylint.flow.ownership.memory import (
    ELEMENT,
    NULL,
    TRUE,
    Duty,
    Kind,
    Memory,
    Place,
    Release,
    Resource,
    Store,
)
from cylint.semantic import types
from cylint.syntax import nodes

if TYPE_CHECKING:
    from cylint.flow.ownership.machine import Machine


@dataclass(frozen=True)
class Case:
    """One way to return: the state there, in terms of the function's own resources."""

    memory: Memory
    result: Resource | None
    # Whether an argument, by position, is true or non-null on this path.
    requires: dict[int, bool]


@dataclass(frozen=True)
class Summary:
    cases: list[Case]
    # The positions of the arguments that it releases or keeps on some path that raises.
    taken_on_raise: set[int]
    # The positions of the pointers that it follows.
    uses: set[int]

    def may_release(self, position: int) -> bool:
        return any(
            each.position == position for case in self.cases for each in case.memory.released
        )


def truth_of(value: Resource | None) -> bool | None:
    if value is NULL:
        return False
    is_set = value is TRUE or (
        value is not None and value.kind in (Kind.POINTER, Kind.CREATED, Kind.ACQUIRED)
    )
    return True if is_set else None


class Application:
    """One call: puts the callee's resources in the caller's terms, and applies its effects.

    Where several cases fit the arguments, a release counts only if all of them make it, while a
    pointer that any of them stores counts as stored.
    """

    def __init__(
        self,
        machine: Machine,
        call: nodes.Node,
        arguments: dict[int, Resource | None],
        memory: Memory,
    ) -> None:
        self.machine = machine
        self.call = call
        self.arguments = arguments
        self.memory = memory
        self._translated: dict[Resource, Resource | None] = {}

    def apply(self, summary: Summary) -> Resource | None:
        cases = [each for each in summary.cases if self._fits(each)]
        if not cases:
            self.memory.has_ended = True
            return None
        # Everything is translated before anything changes: the callee saw the state on entry.
        result = _preferred_result([(self.translate(case.result, case), case) for case in cases])
        writes = self._writes(cases, result)
        releases = self._releases(cases)
        escaped = [
            self.translate(each, case)
            for case in cases
            for each in case.memory.escaped
            if each.kind is not Kind.ACQUIRED
        ]
        for place, (value, store) in writes.items():
            self.machine.store(place, value, store, self.memory)
        for value, release in releases.items():
            if release is None:
                self.memory.escape(value)
            else:
                self.machine.release(value, release.role, self.call, None, self.memory)
        for each in escaped:
            if each in self.memory.duties and each is not result:
                self.memory.lend(each)
            elif each is not None and each.kind is not Kind.CONSTANT:
                self.memory.escaped |= {each}
        self._settle_duties(cases, {result, *(value for value, _ in writes.values())})
        return result

    def _fits(self, case: Case) -> bool:
        return all(
            self._truth(position) in (None, truth) for position, truth in case.requires.items()
        )

    def _truth(self, position: int) -> bool | None:
        value = self.arguments.get(position)
        is_self = value is not None and value.position == 0 and self.machine.function.self_parameter
        return True if is_self else truth_of(value)

    def translate(self, value: Resource | None, case: Case) -> Resource | None:
        if value is None or value.kind is Kind.CONSTANT:
            return value
        if value.kind is Kind.ACQUIRED and value not in case.memory.duties:
            return None
        if value not in self._translated:
            self._translated[value] = self._translate(value, case)
        return self._translated[value]

    def _translate(self, value: Resource, case: Case) -> Resource | None:
        if value.position is not None:
            return self.arguments.get(value.position)
        if value.parent is not None:
            parent = self.translate(value.parent, case)
            if parent is None or parent.kind is Kind.CONSTANT:
                return None
            if value.kind is Kind.POINTER:
                return parent.pointer(value.path)
            if value.kind is Kind.NUMBER:
                return as_number(parent)
            return self.machine.load(parent.place(value.path), value.type, self.call, self.memory)
        if value.kind is Kind.ACQUIRED and value.acquired_by:
            return self.machine.acquire(value.acquired_by, self.call, self.memory, tag=value)
        if value.kind is Kind.CREATED:
            return (
                self.machine.make(Kind.CREATED, self.call, self.memory, value.type, tag=value)
                if value not in case.memory.escaped or value is case.result
                else None
            )
        return None

    def _writes(
        self, cases: list[Case], result: Resource | None
    ) -> dict[Place, tuple[Resource | None, Store]]:
        found: dict[Place, list[tuple[Resource | None, Store]]] = {}
        step = self.machine.step(self.call)
        for case in cases:
            kept = case.memory.reachable([*case.memory.outside(), *filter(None, [case.result])])
            for place, value in case.memory.slots.items():
                if place[0] not in kept or place not in case.memory.stores:
                    continue
                holder, translated = self.translate(place[0], case), self.translate(value, case)
                if holder is None or holder.kind is Kind.CONSTANT:
                    self.memory.escape(translated)
                    continue
                store = case.memory.stores[place]
                path = place[1].partition(ELEMENT)[0] + ELEMENT if ELEMENT in place[1] else place[1]
                if ELEMENT in path and translated is not None:
                    path += str(translated.serial)
                found.setdefault(holder.place(path), []).append(
                    (translated, Store(step, store.innermost, None, store.is_used))
                )
        return {place: self._merged(place, options, len(cases)) for place, options in found.items()}

    def _merged(
        self, place: Place, options: list[tuple[Resource | None, Store]], cases: int
    ) -> tuple[Resource | None, Store]:
        values = [value for value, _ in options]
        is_agreed = len(options) == cases and all(each is values[0] for each in values)
        value, store = min(options, key=lambda option: _rank(option[0]))
        if not is_agreed and (value is None or value.kind is Kind.CONSTANT):
            value = None
        for other in values:
            if other is not value and other in self.memory.duties:
                self.memory.escape(other)
        holder = place[0]
        if holder.keeper.is_object and (
            value is None
            or (value.kind is Kind.ACQUIRED and value.origin and value.origin.node is self.call)
        ):
            # The block is the object's from now on, like any other field of it.
            if value is not None:
                self.memory.duties.pop(value, None)
            value = self.machine.make(
                Kind.OPAQUE, self.call, self.memory, types.Pointer(None), tag=place
            )
            value.parent, value.path = place
            self.machine.attach_to_owner(value, self.call)
        return value, store

    def _releases(self, cases: list[Case]) -> dict[Resource, Release | None]:
        """What is released, with None where only some of the cases do it."""
        found: dict[Resource, Release | None] = {}
        for case in cases:
            for resource, release in case.memory.released.items():
                value = (
                    self.translate(resource, case) if resource.kind is not Kind.ACQUIRED else None
                )
                if value is not None and value not in found:
                    found[value] = (
                        release if all(_disposes_of(each, resource) for each in cases) else None
                    )
        return found

    def _settle_duties(self, cases: list[Case], given: set[Resource | None]) -> None:
        """The caller answers only for what it is handed, and no more surely than the callee."""
        for original, value in self._translated.items():
            if original.kind is Kind.ACQUIRED and value in self.memory.duties:
                if value not in given:
                    del self.memory.duties[value]
                elif (
                    len(cases) > 1
                    and value is not self._translated.get(cases[0].result or NULL)
                    and not any(case.result is original for case in cases)
                ):
                    self.memory.duties[value] = Duty.UNCONFIRMED
                elif any(
                    case.memory.duties.get(original) is Duty.LENT
                    or (
                        original in case.memory.reachable(case.memory.outside())
                        and case.result is original
                    )
                    for case in cases
                ):
                    self.memory.duties[value] = Duty.LENT


def as_number(value: Resource) -> Resource | None:
    """A value converted to a C integer. An address keeps its meaning on the way."""
    if not value.is_object:
        return value
    if value.kind is not Kind.GIVEN:
        return None
    number = value.derived.setdefault(Kind.NUMBER, Resource(Kind.NUMBER, value.origin))
    number.parent = value
    return number


def _disposes_of(case: Case, resource: Resource) -> bool:
    is_null_argument = (
        resource.position is not None and case.requires.get(resource.position) is False
    )
    return resource in case.memory.released or resource in case.memory.null or is_null_argument


def _rank(value: Resource | None) -> int:
    """Which of several possible values says most about lifetimes."""
    order = (
        Kind.POINTER,
        Kind.GIVEN,
        Kind.CREATED,
        Kind.OPAQUE,
        Kind.ACQUIRED,
        Kind.NUMBER,
        Kind.CONSTANT,
    )
    return len(order) if value is None else order.index(value.kind)


def _preferred_result(results: list[tuple[Resource | None, Case]]) -> Resource | None:
    values = [value for value, _ in results if value is not NULL]
    if not values or all(each is values[0] for each in values):
        is_constant = not values or values[0] is TRUE
        return (
            None
            if is_constant and len({value for value, _ in results}) > 1
            else (values or [NULL])[0]
        )
    kinds = {each.kind if each else None for each in values}
    if Kind.ACQUIRED in kinds:
        return values[0] if len(kinds) == 1 else None
    created = [each for each in values if each and each.kind is Kind.CREATED]
    best = created[0] if created else min(values, key=_rank)
    return None if best is TRUE else best
