"""Apply a callee's summary at a call."""

from cylint.flow.ownership.machine import Machine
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
    Value,
    as_number,
    truth_of,
)
from cylint.flow.ownership.summaries import Case, Summary
from cylint.semantic import types
from cylint.semantic.symbols import Class
from cylint.syntax import nodes

# Of several possible values, the earliest here says most about lifetimes.
_TELLING = (
    Kind.POINTER,
    Kind.GIVEN,
    Kind.CREATED,
    Kind.OPAQUE,
    Kind.ACQUIRED,
    Kind.NUMBER,
    Kind.CONSTANT,
)


class Application:
    """Puts the callee's resources in the caller's terms, and applies its effects.

    Where several cases fit the arguments, a release counts only if all of them make it, while a
    pointer that any of them stores counts as stored.
    """

    def __init__(
        self, machine: Machine, call: nodes.Node, arguments: dict[int, Value], memory: Memory
    ) -> None:
        self.machine = machine
        self.call = call
        self.arguments = arguments
        self.memory = memory
        self._translated: dict[Resource, Value] = {}
        self._adopted: set[Value] = set()

    def apply(self, summary: Summary) -> Value:
        cases = [each for each in summary.cases if self._fits(each)]
        if not cases:
            self.memory.has_ended = True
            return None
        # Everything is translated before anything changes: the callee saw the state on entry.
        results = [self._translate(case.result, case) for case in cases]
        result = _merged_result(results)
        writes, releases = self._writes(cases, result), self._releases(cases)
        escaped = {self._translate(each, case) for case in cases for each in case.escaped}
        for place, (value, store) in writes.items():
            self.machine.store(place, value, store, self.memory)
        for value, release in releases.items():
            if release is None:
                self.memory.escape(value)
            else:
                self.machine.release(value, release.role, self.call, None, self.memory)
        for each in filter(None, escaped):
            if each in self.memory.duties:
                self.memory.lend(each)
            elif each.kind is not Kind.CONSTANT:
                self.memory.escaped |= {each}
        # What is inside a new block goes wherever that goes.
        stored = {value for (holder, _), (value, _) in writes.items() if not holder.acquired_by}
        self._settle_duties(cases, result, stored)
        if result and None in results and isinstance(result.type, Class):
            self.memory.escape(result)  # It is looked up, and made only for want of one.
        return result

    def _fits(self, case: Case) -> bool:
        return all(
            self._truth(position) in (None, truth) for position, truth in case.requires.items()
        )

    def _truth(self, position: int) -> bool | None:
        value = self.arguments.get(position)
        return True if value and self.machine.is_self(value) else truth_of(value)

    def _translate(self, value: Value, case: Case) -> Value:
        if value is None or value.kind is Kind.CONSTANT:
            return value
        if (value.kind is Kind.ACQUIRED and value not in case.duties) or (
            value.kind is Kind.CREATED and value not in case.objects
        ):
            return None
        if value not in self._translated:
            self._translated[value] = self._counterpart(value, case)
        return self._translated[value]

    def _counterpart(self, value: Resource, case: Case) -> Value:
        if value.position is not None:
            return self.arguments.get(value.position)
        if value.kind is Kind.CREATED:
            return self.machine.make(Kind.CREATED, self.call, self.memory, value.type, tag=value)
        if value.acquired_by:
            return self.machine.acquire(value.acquired_by, self.call, self.memory, tag=value)
        parent = self._translate(value.parent, case)
        if parent is None or parent.kind is Kind.CONSTANT:
            return None
        if value.kind is Kind.POINTER:
            return parent.pointer(value.path)
        if value.kind is Kind.NUMBER:
            return as_number(parent)
        if value.parent and value.parent.derived.get(value.path) is not value:
            return None  # A callee of the callee has put it there.
        return self.machine.load(parent.place(value.path), value.type, self.call, self.memory)

    def _writes(self, cases: list[Case], result: Value) -> dict[Place, tuple[Value, Store]]:
        found: dict[Place, list[tuple[Value, Store]]] = {}
        for case in cases:
            for (original, path), (value, store) in case.writes.items():
                holder, value = self._translate(original, case), self._translate(value, case)
                if holder is None or holder.kind is Kind.CONSTANT:
                    self.memory.escape(
                        value
                        if value and (value.is_object or value in self.memory.duties)
                        else None
                    )
                    continue
                if ELEMENT in path:
                    path = f"{path.partition(ELEMENT)[0]}{ELEMENT}{value.serial if value else ''}"
                found.setdefault(holder.place(path), []).append((value, store))
        pointers = (min((value for value, _ in each), key=_rank) for each in found.values())
        targets = {each for value in (result, *pointers) if value for each in value.enclosing[1:]}
        return {
            place: self._merged_write(place, options, len(cases), targets)
            for place, options in found.items()
            # A case that hands out a pointer into a field is one that leaves the field alone.
            if len(options) == len(cases) or self._present_value(place) not in targets
        }

    def _present_value(self, place: Place) -> Value:
        return self.memory.slots.get(place, place[0].derived.get(place[1]))

    def _merged_write(
        self, place: Place, options: list[tuple[Value, Store]], cases: int, targets: set[Resource]
    ) -> tuple[Value, Store]:
        """An owner goes with the pointer into it, so what is in `targets` comes first."""
        values = {value for value, _ in options}
        value, store = min(options, key=lambda option: (option[0] not in targets, _rank(option[0])))
        if value and value.kind is Kind.CONSTANT and (len(options) < cases or len(values) > 1):
            value = None
        for other in (values - {value}) & self.memory.duties.keys():
            self.memory.escape(other)
        is_new_block = (
            value is not None
            and value.acquired_by
            and value.origin
            and value.origin.node is self.call
        )
        if place[0].keeper.is_object and (value is None or is_new_block):
            # The block is the object's from now on, like any other field of it.
            self._adopted.add(value)
            value = self.machine.make(
                Kind.OPAQUE, self.call, self.memory, types.Pointer(None), tag=place
            )
            value.parent, value.path = place
            self.machine.attach_to_owner(value, self.call)
        return value, Store(self.machine.step(self.call), store.innermost, None, store.is_used)

    def _releases(self, cases: list[Case]) -> dict[Resource, Release | None]:
        """What is released, with None where only some of the cases do it."""
        found: dict[Resource, Release | None] = {}
        for case in cases:
            for resource, release in case.released.items():
                if value := self._translate(resource, case):
                    found.setdefault(
                        value,
                        release if all(each.disposes_of(resource) for each in cases) else None,
                    )
        return found

    def _settle_duties(self, cases: list[Case], result: Value, stored: set[Value]) -> None:
        """The caller answers only for what it is handed, and no more surely than the callee."""
        duties = self.memory.duties
        for original, value in self._translated.items():
            if original.kind is not Kind.ACQUIRED or value is None or value not in duties:
                continue
            if value in self._adopted or (value is not result and value not in stored):
                del duties[value]
            elif value is not result and len(cases) > 1:
                duties[value] = Duty.UNCONFIRMED
            elif any(case.duties.get(original) in (Duty.LENT, Duty.FILLED) for case in cases):
                duties[value] = Duty.LENT


def _rank(value: Value) -> int:
    return len(_TELLING) if value is None else _TELLING.index(value.kind)


def _merged_result(results: list[Value]) -> Value:
    if len(set(results)) == 1:
        return results[0]
    values = [each for each in results if each not in (NULL, TRUE)]
    kinds = {each.kind if each else None for each in values}
    if Kind.ACQUIRED in kinds:
        return values[0] if len(kinds) == 1 else None
    created = [each for each in values if each and each.kind is Kind.CREATED]
    return created[0] if created else min(values, key=_rank, default=None)
