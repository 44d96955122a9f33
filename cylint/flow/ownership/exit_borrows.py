"""Where a function returns: pointers that outlast what they point into."""

from cylint.caching import cached
from cylint.flow.ownership import facts
from cylint.flow.ownership.classes import CONSTRUCTORS, FINALISERS
from cylint.flow.ownership.machine import Machine
from cylint.flow.ownership.memory import (
    CONTENTS,
    ELEMENT,
    RESULT,
    Kind,
    Memory,
    Place,
    Resource,
    Store,
    truth_of,
)
from cylint.flow.ownership.retention import CALLBACK
from cylint.flow.paths import Jump
from cylint.semantic import types
from cylint.semantic.symbols import Class, Struct
from cylint.syntax import nodes


def check_borrows(machine: Machine, exits: list[tuple[Jump, Memory]]) -> None:
    if machine.function.name in FINALISERS:
        return
    safely_retained: set[nodes.Node] = set()
    for jump, memory in exits:
        if jump.kind == "return" and not memory.has_forgotten:
            _Return(machine, jump, memory, safely_retained).check()
    for memory in machine.yields:
        _Return(machine, Jump("return", None), memory, safely_retained).check_yielded()
    # A path that gives up on the data gives up on what keeps the pointer too.
    for call in safely_retained:
        machine.facts.pop((facts.RetainedPointerDies, call), None)


class _Return:
    def __init__(
        self, machine: Machine, jump: Jump, memory: Memory, safely_retained: set[nodes.Node]
    ) -> None:
        self.machine = machine
        self.safely_retained = safely_retained
        self.function = machine.function
        self.jump = jump
        self.memory = memory
        self.result = memory.slots.get((machine.frame, RESULT))

    @cached
    def _roots(self) -> list[Resource]:
        return [*self.memory.outside(), *filter(None, [self.result])]

    @cached
    def alive(self) -> set[Resource]:
        return self.memory.reachable(self._roots, objects_only=True)

    @cached
    def lasting(self) -> set[Resource]:
        """An escaped holder may have been given an owner that cannot be seen."""
        return self.memory.reachable(
            each
            for each in self._roots
            if each not in self.memory.escaped or each.kind is Kind.GIVEN or each is self.result
        )

    def check(self) -> None:
        if self.result is not None and not self.result.is_object and self.jump.node:
            self._returned(self.result)
        seen = set()
        for place, store in self.memory.stores.items():
            value = self.memory.slots.get(place)
            if (place[0], value) in seen and value not in self.memory.duties:
                continue
            seen.add((place[0], value))
            if (
                value is None
                or value.is_object
                or value.kind in (Kind.CONSTANT, Kind.NUMBER)
                or place[1].endswith(CONTENTS)
            ):
                continue
            if place[0] is self.machine.retained:
                self._retained(place, value, store)
            elif (
                place[0] is not self.machine.frame
                and not self._has_two_owners(place, value, store)
                and place[0] in self.lasting
            ):
                self._stored(place, value, store)

    def check_yielded(self) -> None:
        """The locals live on in the generator, so only `self` can be lost."""
        for place, store in self.memory.stores.items():
            value = self.memory.slots.get(place)
            is_into_self = (
                value and not value.is_object and self.machine.is_self(self.memory.owner_of(value))
            )
            if value and is_into_self and place[0] is self.result and not self.memory.has_forgotten:
                self._stored(place, value, store)

    def _dies(self, value: Resource, owner: Resource) -> bool:
        if owner is self.machine.frame:
            return value.enclosing[-2].path.partition(".")[0] not in self.machine.moved
        return owner.kind is Kind.CREATED and owner not in self.alive

    def _returned(self, value: Resource) -> None:
        assert self.jump.node is not None
        step, owner = self.machine.step(self.jump.node), self.memory.owner_of(value)
        is_pointer = isinstance(self.function.signature.result, types.Pointer | Struct)
        if (release := self.memory.release_of(value)) and is_pointer:
            self.machine.report(facts.UseAfterRelease(step, value, release), release.step.node)
        elif owner is not value and self._dies(value, owner):
            self.machine.report(facts.PointerOutlivesLocal(step, value, owner, None))

    def _retained(self, place: Place, value: Resource, store: Store) -> None:
        owner = self.memory.owner_of(value)
        # The caller may drop what is returned, which is safe only if the handle goes with it.
        keepers = self._roots if self._is_for_local_handle(store) else self.memory.outside()
        is_kept = owner in self.memory.reachable(keepers, objects_only=True)
        is_short_lived = owner.kind is Kind.CREATED or self._is_passing_argument(owner)
        if self._dies(value, owner) or (
            is_short_lived and not is_kept and self.machine.ownership.is_entry_point(self.function)
        ):
            self.machine.report(
                facts.RetainedPointerDies(store.step, value, owner, place[1].startswith(CALLBACK))
            )
        elif owner.kind is Kind.CREATED:
            self.safely_retained.add(store.step.node)

    def _is_for_local_handle(self, store: Store) -> bool:
        match store.step.node:
            case nodes.Call(args=[nodes.Name(id=name), *_]):
                values = getattr(self.function.names.get(name), "values", [])
                return any(type(each) is nodes.Call for each in values)
        return False

    def _is_passing_argument(self, owner: Resource) -> bool:
        """An object that Python code passed in, and may drop as soon as the call is over."""
        root = owner.ancestry[-1]
        is_argument = (
            owner.is_object and root.position is not None and not self.machine.is_self(root)
        )
        return (
            is_argument
            and self.function.node.kind != "cdef"
            and not self.memory.escaped.intersection(owner.ancestry)
        )

    def _stored(self, place: Place, value: Resource, store: Store) -> None:
        memory, keeper = self.memory, place[0].keeper
        is_new = keeper.kind is Kind.CREATED
        if (
            memory.release_of(place[0])
            or (is_new and keeper in memory.escaped)
            or (keeper.type in types.PY_TYPES.values() and is_new and ELEMENT in place[1])
        ):
            return
        if release := memory.release_of(value):
            if is_new:
                self.machine.report(
                    facts.UseAfterRelease(store.step, value, release, store), release.step.node
                )
            return
        owner = memory.owner_of(value)
        if owner.kind is Kind.ACQUIRED:
            fields = (
                other for other, held in memory.slots.items() if held is owner and other != place
            )
            owner = next((other[0] for other in fields if self._owns(other)), owner)
        # A pointer that is set and then used, as for a C stream, is not meant to last.
        is_meant_to_last = (
            is_new
            or not store.is_used
            or (self.machine.is_self(keeper) and self.function.name in CONSTRUCTORS)
        )
        if owner is value or owner is keeper or not is_meant_to_last:
            return
        if self._dies(value, owner):
            if (
                is_new
                or self.machine.is_self(keeper)
                or self.machine.ownership.is_entry_point(self.function)
                or not keeper.is_object
            ):
                self.machine.report(facts.PointerOutlivesLocal(store.step, value, owner, store))
        elif (
            owner.is_object
            and not self._holds(keeper, owner)
            and (kind := self._unheld_kind(keeper, owner, value))
        ):
            self.machine.report(kind(store.step, store, owner, keeper))

    def _holds(self, keeper: Resource, owner: Resource) -> bool:
        """Keeping what holds the owner will do, and so may keeping what the owner holds."""
        memory = self.memory
        if keeper.kind is not Kind.CREATED and keeper in owner.ancestry:
            return True
        stores = (store for (holder, _), store in memory.stores.items() if holder is keeper)
        if any(self._takes_field_of(owner, store) for store in stores):
            return True
        # A view that is a private part of a new wrapper is held with it.
        wrappers = (
            holder
            for holder, _ in memory.slots
            if holder.kind is Kind.CREATED and isinstance(holder.type, Class)
        )
        roots = [
            keeper,
            *(each for each in wrappers if keeper in memory.reachable([each], objects_only=True)),
        ]
        held = memory.reachable(roots, objects_only=True) - {keeper}
        # A `PyObject*` is a reference too, if the object's count has been raised.
        held |= {
            value.parent
            for root in roots
            for _, value in memory.contents(root)
            if value.kind is Kind.POINTER
            and value.path == ELEMENT
            and value.parent in memory.escaped
            and value.parent
        }
        return any(
            each in owner.ancestry
            or (owner in each.ancestry and each.type not in (types.BYTES, types.STR))
            for each in held
            if each.is_object
        )

    def _takes_field_of(self, owner: Resource, store: Store) -> bool:
        match store.step.node:
            case nodes.Assign(value=nodes.Attribute(value=nodes.Name(id=name)) as field):
                is_of_owner = self.memory.slots.get((self.machine.frame, name)) is owner
                return is_of_owner and self.function.type_of(field) is types.OBJECT
        return False

    def _unheld_kind(
        self, keeper: Resource, owner: Resource, value: Resource
    ) -> type[facts.UnheldOwner] | None:
        function, is_new = self.function, keeper.kind is Kind.CREATED
        if not self.machine.ownership.is_entry_point(function) or (
            value.is_owned_field and value in self.memory.escaped
        ):
            return None
        if self.machine.is_self(owner.ancestry[-1]):
            is_export = function.name == "__getbuffer__" and keeper.position == 1
            return (
                facts.ViewWithoutOwner
                if is_export or (is_new and self._reaches_python(keeper))
                else None
            )
        if owner.kind is Kind.CREATED or not (
            is_new or self.machine.is_self(keeper) or keeper is self.machine.globals
        ):
            return None
        if (
            isinstance(owner.type, Class)
            and owner.ancestry[-1].position is not None
            and not self.memory.escaped.intersection(owner.ancestry)
        ):
            return facts.ChildWithoutParent
        return facts.ArgumentNotKept if self._is_passing_argument(owner) else None

    def _reaches_python(self, view: Resource) -> bool:
        """Whether a new object is returned, or is kept in a field that Python code can read."""
        memory = self.memory
        if self.result is not None and view in memory.reachable([self.result], objects_only=True):
            return True
        return any(
            value is view
            and isinstance(holder.type, Class)
            and self.machine.ownership.class_summary(holder.type).is_exposed(path)
            for (holder, path), value in memory.slots.items()
        )

    def _has_two_owners(self, place: Place, value: Resource, store: Store) -> bool:
        """Also true where it cannot be told whether the field owns or borrows."""
        owns = self._owns(place)
        if owns is not True:
            return owns is None
        if value in self.memory.escaped or self.memory.release_of(value):
            return False
        others = [
            other
            for other, held in self.memory.slots.items()
            if held is value and other != place and other[0].kind is not Kind.FRAME
        ]
        if value.is_owned_field and value.parent and not self.memory.is_detached(value):
            others.append((value.parent, value.path))
        for other in others:
            store_there = self.memory.stores.get(other)
            is_earlier = store_there is None or store_there.step.node.at < store.step.node.at
            if is_earlier and other != place and self._owns(other, assume=True):
                cls = place[0].type
                assert isinstance(cls, Class)
                release = self.machine.ownership.class_summary(cls).final_releases[(place[1],)][0]
                self.machine.report(facts.TwoOwners(store.step, store, other[0], release.step))
        return value.kind is not Kind.POINTER

    def _owns(self, place: Place, assume: bool = False) -> bool | None:
        """Whether the finaliser will release a field. With `assume`, untouched flags allow it."""
        holder, path = place
        if not isinstance(holder.type, Class) or not holder.type.node.is_cdef:
            return False
        summary = self.machine.ownership.class_summary(holder.type)
        if (path,) not in summary.owned:
            return False
        guards = summary.guards((path,))
        if guards is None or path in summary.disowned:
            return None
        if not all(each.role.frees for each in summary.final_releases[(path,)]):
            return None
        verdicts = []
        for flag, needed in guards.items():
            is_zeroed = (
                holder.kind is Kind.CREATED or holder.is_blank or self.function.name in CONSTRUCTORS
            )
            if (holder, flag) in self.memory.slots:
                value = self.memory.slots[holder, flag]
                truth = (
                    True
                    if value is not None and value.is_object and self.machine.is_self(value)
                    else truth_of(value)
                )
            else:
                truth = False if is_zeroed and flag.isidentifier() else needed if assume else None
            verdicts.append(None if truth is None else truth == needed)
        return False if False in verdicts else None if None in verdicts else True
