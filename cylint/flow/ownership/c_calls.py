"""Calls into C: acquisitions, releases, and functions whose bodies cannot be seen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cylint.caching import cached
from cylint.flow.conditions import constant_truth
from cylint.flow.ownership import facts, knowledge
from cylint.flow.ownership.knowledge import Acquires, Releases, Role
from cylint.flow.ownership.library import (
    assignments,
    called_name,
    may_create,
    may_release,
    may_retain,
    may_share,
)
from cylint.flow.ownership.memory import (
    CONTENTS,
    ELEMENT,
    NULL,
    PART,
    Duty,
    Kind,
    Memory,
    Place,
    Resource,
    Step,
    Store,
    Value,
    join,
)
from cylint.semantic import types
from cylint.semantic.symbols import Function, Struct
from cylint.syntax import nodes
from cylint.syntax.walk import dotted_name, integer_value, without_casts

if TYPE_CHECKING:
    from cylint.flow.ownership.interpreter import Interpreter

CALLBACK = "callback"


class CCalls:
    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.machine = interpreter.machine
        self.function = interpreter.function
        # The status that a call returned, with what it acquired or released if it succeeded.
        self.statuses: dict[Resource, Resource] = {}
        self._nulled: dict[Place, Resource] = {}
        self._prepared: set[Place] = set()

    def arguments(self, call: nodes.Call, callee: Function | None, state: Memory) -> list[Value]:
        parameters = callee.signature.parameters if callee else ()
        values = []
        for position, argument in enumerate([*call.args, *(each.value for each in call.keywords)]):
            kind = (
                parameters[position].type
                if position < min(len(parameters), len(call.args))
                else None
            )
            values.append(self.interpreter.argument(argument, kind, state))
        return values

    def with_role(self, call: nodes.Call, role: Role, state: Memory) -> Value:
        if isinstance(role, Releases) and role.argument < len(call.args):
            released = self.release(role, call, call.args[role.argument], state)
            return self._status(call, released, state) if released else None
        callee = self.function.callee(call)
        values = self.arguments(call, callee, state)
        if isinstance(role, Acquires) and self._is_filled_already(role, call, values, state):
            return self._unknown(call, callee, values, state)
        for value, argument in zip(values, call.args, strict=False):
            self.machine.use(value, argument, state)
            if value and isinstance(role, Acquires) and role.replaces is None:
                self.machine.use_contents(value, argument, state)
        match role:
            case Acquires():
                return self._acquire(role, call, callee, values, state)
            case knowledge.Borrows(out=int(out)) if target := values[out:] and values[out]:
                owner = values[role.argument]
                self._put(target.place(), owner.pointer() if owner else None, call, state)
            case knowledge.Borrows(argument=position, out=None) if (
                source := values[position:] and values[position]
            ):
                return source.pointer()
            case knowledge.Views(argument=position) if (
                source := values[position:] and values[position]
            ):
                return self.interpreter.calls.view_of(source, call, state)
            case knowledge.Keeps() if len(values) == 2:
                self._put(
                    values[0].place("base") if values[0] else None,
                    _object_behind(values[1]),
                    call,
                    state,
                )
            case knowledge.Retains():
                self._retain(call, dict(enumerate(values)), called_name(call), state)
            case knowledge.TakesOver():
                self.take_over(values, state)
            case knowledge.Copies():
                self._copy(call, callee, values, state)
                if role.returns_target and values:
                    return values[0]
        return self.interpreter.calls.new_object(call, state)

    def _put(self, place: Place | None, value: Value, call: nodes.Call, state: Memory) -> None:
        step = self.machine.step(call)
        self.machine.store(place, value, Store(step, step), state)

    def take_over(self, values: list[Value], state: Memory) -> None:
        for value in filter(None, values):
            state.escape(_object_behind(value))
            if value.is_view:
                for place, _ in list(state.contents(value)):
                    state.slots[place] = None

    def _copy(
        self, call: nodes.Call, callee: Function | None, values: list[Value], state: Memory
    ) -> None:
        for position, value in enumerate(values):
            if value is None or value.is_object or value.kind is Kind.CONSTANT:
                continue
            if _is_read_only(callee, position):
                self.note_read(value, state)
                # The pointers in what is copied are now somewhere else too.
                for _, held in list(state.contents(value)):
                    state.escape(held if held in state.duties else None)
            else:
                self._prepared.add(value.place())
                self.machine.clobber(value, state)

    # Acquiring and releasing

    def _is_filled_already(
        self, role: Acquires, call: nodes.Call, values: list[Value], state: Memory
    ) -> bool:
        """A guessed creator that is shown a live resource works on that, and makes no other."""
        target = values[role.out] if role.out is not None and role.out < len(values) else None
        if target is None or called_name(call) in knowledge.KNOWN_ROLES:
            return False
        if state.slots.get(target.place(CONTENTS)) in state.duties:
            return True
        return not may_create(called_name(call)) and state.slots.get(target.place()) in state.duties

    def _acquire(
        self,
        role: Acquires,
        call: nodes.Call,
        callee: Function | None,
        values: list[Value],
        state: Memory,
    ) -> Value:
        if role.replaces is not None and values:
            return self._reallocate(role, call, values[role.replaces], state)
        if (callee.c_name if callee else called_name(call)) not in knowledge.KNOWN_ROLES:
            self._hand_to_library(
                call,
                callee,
                [None if index == role.out else each for index, each in enumerate(values)],
                state,
            )
        if role.adopts is not None and values:
            state.escape(values[role.adopts])
        if role.out is None:
            return self.machine.acquire(role, call, state)
        target = values[role.out] if role.out < len(call.args) else None
        if target is None or target.kind is Kind.CONSTANT:
            return None
        pointer = self.function.type_of(without_casts(call.args[role.out]))
        in_place = role.releaser == knowledge.RELEASE_BUFFER or isinstance(
            getattr(pointer, "target", None), Struct
        )
        place = target.place(CONTENTS if in_place else "")
        raises = role.releaser == knowledge.RELEASE_BUFFER and (
            callee is None or callee.signature.node is None or bool(callee.signature.node.exception)
        )
        if raises:
            is_garbage = (
                place[0] is self.machine.frame
                and target.place() not in self._prepared
                and target.place("obj") not in state.stores
                and target.place("buf") not in state.stores
            )
            if is_garbage and place not in state.slots:
                state.slots[place] = NULL
            self.interpreter.may_throw(call, state)
        resource = self.machine.acquire(role, call, state)
        self._put(place, resource, call, state)
        if role.releaser == knowledge.RELEASE_BUFFER:
            self._put(target.place("obj"), _object_behind(values[0]), call, state)
        status = self._status(call, resource, state)
        if status and resource in state.duties and not raises:
            state.duties[resource] = Duty.UNCONFIRMED
        return status

    def _status(self, call: nodes.Call, resource: Resource, state: Memory) -> Value:
        if self.function.type_of(call) is types.VOID:
            return None
        status = self.machine.make(Kind.OPAQUE, call, state, self.function.type_of(call))
        self.statuses[status] = resource
        return status

    def is_release_status(self, value: Value, state: Memory) -> bool:
        release = state.released.get(self.statuses.get(value, NULL)) if value else None
        return release is not None and value is not None and release.step == value.origin

    def _reallocate(self, role: Acquires, call: nodes.Call, old: Value, state: Memory) -> Value:
        if old is not None and old.kind is not Kind.CONSTANT:
            for _, held in list(state.contents(old)):
                state.escape(held)
            self.machine.release(old, Releases(role.releaser, moves=True), call, None, state)
        return self.machine.acquire(role, call, state)

    def fail(self, resource: Resource, state: Memory) -> None:
        """On this path the acquisition did not succeed."""
        if resource in state.released:
            return
        state.replace(resource, NULL)
        # A failed `realloc` leaves the old block as it was.
        for old, release in reversed(state.released.items()):
            if release.step == resource.origin:
                del state.released[old]
                if release.duty:
                    state.duties[old] = release.duty
                break

    def settle(
        self, status: Resource, test: nodes.Expr, when_true: Memory, when_false: Memory
    ) -> None:
        """A status is compared with success. A bare truth test could mean either."""
        resource = self.statuses[status]
        is_boolean = getattr(status.type, "name", "").lower().endswith(("bool", "bint", "boolean"))
        if self.is_release_status(status, when_true):
            # After a failed release, nobody can say who answers for the resource.
            failed = when_false if getattr(test, "op", "") in ("==", ">=") else when_true
            del failed.released[resource]
            failed.escape(resource)
        if resource not in when_true.duties:
            return
        when_true.duties[resource] = when_false.duties[resource] = Duty.UNCONFIRMED
        # Once it is tested, a call that is given the status only reports it.
        for place, value in when_true.slots.items():
            if value is status:
                when_true.slots[place] = None
        if not isinstance(test, nodes.Compare) or is_boolean:
            return
        number = integer_value(test.right)
        is_success_code = number == 0 or any(
            word in getattr(test.right, "name", getattr(test.right, "id", "")).upper()
            for word in ("SUCCESS", "OK")
        )
        if test.op in ("==", "!=", "<", ">=") and (is_success_code or number == -1):
            fails_if_true = (test.op in ("!=", "<")) == is_success_code
            failed, succeeded = (
                (when_true, when_false) if fails_if_true else (when_false, when_true)
            )
            self.fail(resource, failed)
            self.machine.confirm(resource, succeeded)

    def release(
        self, role: Releases, node: nodes.Node, argument: nodes.Expr, state: Memory
    ) -> Value:
        """Gives what is released, unless that is only the contents of a struct."""
        machine, argument = self.machine, without_casts(argument)
        is_place = isinstance(argument, nodes.Name | nodes.Attribute)
        value = self.interpreter.evaluate(argument, state)
        place = (
            self.interpreter.place(argument, state) if is_place and value in (None, NULL) else None
        )
        is_array = isinstance(self.function.type_of(argument), types.Array)
        if place and value is None and not is_array and ELEMENT not in place[1]:
            value = state.slots[place] = machine.make(Kind.OPAQUE, argument, state)
        if place and value is NULL:
            self._release_of_null(place, node, state)
        if value is None or value.kind is Kind.CONSTANT:
            return None
        if role.releaser == "free" and not (value.acquired_by and value.acquired_by.certain):
            self._check_not_from_new(argument, node)
        by_address = (
            value.kind is Kind.POINTER and role.releaser not in knowledge.STANDARD_RELEASERS
        )
        if by_address or role.releaser == knowledge.RELEASE_BUFFER:
            self._release_contents(role, node, value, state)
            return None
        machine.release(value, role, node, argument, state)
        return value

    def _check_not_from_new(self, argument: nodes.Expr, node: nodes.Node) -> None:
        kind = self.function.type_of(argument)
        if isinstance(kind, types.Pointer) and isinstance(kind.target, types.CppObject):
            made = self.machine.library.made_with_new(kind)
            if made is not None:
                self.machine.report(
                    facts.WrongReleaser(
                        self.machine.step(node), Step(*made), knowledge.DELETE, "free"
                    )
                )

    def _release_contents(
        self, role: Releases, node: nodes.Node, target: Resource, state: Memory
    ) -> None:
        machine = self.machine
        machine.use(target, node, state)
        contents = machine.load(target.place(CONTENTS), None, node, state)
        if (
            contents is NULL
            and role.releaser == knowledge.RELEASE_BUFFER
            and target.parent is machine.frame
        ):
            machine.report(facts.InvalidRelease(machine.step(node), None))
        machine.release(contents, Releases(role.releaser, frees=False), node, None, state)
        for place, held in list(state.contents(target)):
            if held is not contents:
                state.escape(None if held.is_object else held)
                state.slots[place] = None

    def note_overwrite(self, place: Place | None, value: Value, state: Memory) -> None:
        if place and value is NULL:
            old = (
                state.slots.get(place)
                or place[0].derived.get(place[1])
                or self.machine.load(place, types.Pointer(None), self.function.node, state)
            )
            if old is not None and (old in state.duties or old.is_owned_field):
                self._nulled[place] = old

    def _release_of_null(self, place: Place, node: nodes.Node, state: Memory) -> None:
        old, store = self._nulled.get(place), state.stores.get(place)
        if old is None or store is None or store.target is None or old in state.slots.values():
            return
        if old in state.duties or (
            old.is_owned_field and not {old} & (state.escaped | state.null | state.released.keys())
        ):
            self.machine.report(facts.NulledBeforeRelease(store.step, self.machine.step(node)))
            state.escape(old)

    # Functions of unknown effect

    def unknown(
        self, call: nodes.Call, callee: Function | None, instance: Value, state: Memory
    ) -> Value:
        """`instance` is the object of a C++ method."""
        values = self.arguments(call, callee, state)
        result = self._unknown(call, callee, values, state)
        subject = instance or next(iter(values), None)
        if (
            callee
            and subject
            and self._is_whole(subject)
            and self.machine.library.lends_result(callee)
        ):
            return subject.pointer(PART)
        return result

    @staticmethod
    def _is_whole(subject: Resource) -> bool:
        """Whether it is a handle or a C++ object whose end is in sight, or a part of one."""
        return any(
            each.kind is Kind.ACQUIRED or each.is_owned_field for each in subject.enclosing
        ) or (
            subject.kind is Kind.POINTER
            and subject.keeper.is_object
            and subject.path.endswith(f".{ELEMENT}")
        )

    def _unknown(
        self, call: nodes.Call, callee: Function | None, values: list[Value], state: Memory
    ) -> Value:
        for value, argument in zip(values, call.args, strict=False):
            is_number = not isinstance(
                self.function.type_of(argument), types.Pointer | Struct | types.Array
            )
            if value is not None and (not is_number or value.kind is Kind.ACQUIRED):
                self.machine.use(value, argument, state)
                self.machine.use_contents(value, argument, state)
        self._check_retained(call, callee, values, state)
        self._hand_to_library(call, callee, values, state)
        self.interpreter.calls.may_raise(call, callee, values, state)
        return self.interpreter.calls.new_object(call, state)

    def _hand_to_library(
        self, call: nodes.Call, callee: Function | None, values: list[Value], state: Memory
    ) -> None:
        name = called_name(call)
        self.machine.mark_used(values, state)
        keeps = callee is None or may_retain(name) or may_release(name) or _takes_callback(callee)
        may_keep = (
            keeps
            or self._may_wrap(call)
            or isinstance(self.function.type_of(call), types.Pointer | types.CppObject)
        )
        is_alone = (
            sum(isinstance(self.function.type_of(each), types.Pointer) for each in call.args) == 1
        )
        for position, value in enumerate(values):
            if (
                value is None
                or value.kind in (Kind.CONSTANT, Kind.NUMBER)
                or value in self.statuses
            ):
                continue
            if value.is_object or _takes_object(callee, position):
                state.escape(_object_behind(value))
                continue
            if (
                value.kind is not Kind.ACQUIRED
                and (keeps or may_share(name))
                and value.is_owned_field
            ):
                state.escaped |= {value}
            is_read_only = _is_read_only(callee, position)
            is_subject = position == 0 and (is_alone or not keeps) and not self._may_wrap(call)
            if value.position is not None and may_keep and not is_subject:
                state.escaped |= {value}  # Our caller's block is lent on.
            for resource in state.reachable([value]) & state.duties.keys() if state.duties else ():
                if state.duties[resource] is Duty.UNCONFIRMED:
                    self.machine.confirm(resource, state)
                assert resource.acquired_by is not None
                is_handle = (
                    resource.acquired_by.releaser
                    not in knowledge.STANDARD_RELEASERS - knowledge.STREAM_RELEASERS
                )
                is_worked_on = (
                    is_handle
                    and is_subject
                    and not may_release(name)
                    and not (callee and _takes_callback(callee))
                )
                is_direct = resource in value.enclosing
                is_in_place = state.slots.get(value.place(CONTENTS)) is resource
                if (is_worked_on and (is_direct or is_in_place)) or (
                    is_direct and is_read_only and not may_keep
                ):
                    continue
                is_filled = is_direct and not may_keep and state.duties[resource] is not Duty.LENT
                state.duties[resource] = Duty.FILLED if is_filled else Duty.LENT
            if not is_read_only and value.kind is Kind.POINTER:
                self._prepared.add(value.place())
                self._clobber_lent(value, state)

    def _may_wrap(self, call: nodes.Call) -> bool:
        """Whether what it gives may take the place of the first argument, or take it over."""
        outs = (each.operand for each in call.args[1:] if type(each) is nodes.AddressOf)
        filled = (getattr(self.function.type_of(each), "target", None) for each in outs)
        if any(isinstance(each, Struct) for each in filled):
            return True
        result = self.function.type_of(call)
        return isinstance(result, types.Pointer) and (
            may_create(called_name(call)) or result in map(self.function.type_of, call.args[:1])
        )

    def _clobber_lent(self, target: Resource, state: Memory) -> None:
        """`f(&p)` may change `p`, while `f(&s)` leaves alone what this function put in `s`."""
        place = target.place()
        if place in state.slots or target.parent is not self.machine.frame:
            state.escape(state.slots.get(place) if state.slots.get(place) in state.duties else None)
            if (
                old := target.parent and target.parent.derived.get(target.path)
            ) and old.is_owned_field:
                state.escape(old)
                state.slots[place] = None
        self.machine.clobber(target, state)

    def note_read(self, value: Resource, state: Memory) -> None:
        """A block that is read after a call was only lent to that call to be filled."""
        for each in value.enclosing:
            if state.duties.get(each) is Duty.FILLED:
                state.duties[each] = Duty.HELD

    # Pointers that the library keeps

    def _check_retained(
        self, call: nodes.Call, callee: Function | None, values: list[Value], state: Memory
    ) -> None:
        name, retained = called_name(call), self.machine.retained
        for place, held in list(state.contents(retained)):
            owner, store = state.owner_of(held), state.stores[place]
            if owner.is_object and not self.machine.is_alive(owner, state):
                self.machine.report(
                    facts.RetainedPointerDies(
                        store.step, held, owner, place[1].startswith(CALLBACK)
                    )
                )
            # The library may have made its last use of it now, or been told to forget it.
            if not may_retain(name) or name in place[1] or NULL in values:
                del state.slots[place]
        if callee is None or not callee.extern or not may_retain(name):
            return
        if any(self._is_callback(each) for each in call.args) or self._passes_hooks(call):
            # Data for a handle that ends with this call does not outlast it either.
            if not any(each and each.kind in (Kind.ACQUIRED, Kind.OPAQUE) for each in values):
                pointers = [
                    *values,
                    *(
                        held
                        for each in values
                        if each
                        for _, held in state.contents(each)
                        if not each.is_object
                    ),
                ]
                data = {
                    index: each
                    for index, each in enumerate(pointers)
                    if each and each.kind is Kind.POINTER
                }
                self._retain(
                    call,
                    {
                        index: each
                        for index, each in data.items()
                        if each.parent is not self.machine.frame
                        or (
                            self._is_void_parameter(callee, index)
                            and not self._is_pointer_variable(each)
                        )
                    },
                    join(CALLBACK, name),
                    state,
                )
        else:
            self._retain(
                call,
                {index: each for index, each in enumerate(values) if self._is_reset(call, index)},
                name,
                state,
            )

    def _retain(
        self, call: nodes.Call, values: dict[int, Value], label: str, state: Memory
    ) -> None:
        for position, value in values.items():
            self._put(
                (self.machine.retained, f"{label}.{position}"),
                value if value and value.kind is Kind.POINTER else None,
                call,
                state,
            )

    def _is_callback(self, argument: nodes.Expr) -> bool:
        argument = without_casts(argument)
        symbol = self.function.resolve(getattr(argument, "operand", argument))
        return isinstance(symbol, Function) and not symbol.extern

    def _passes_hooks(self, call: nodes.Call) -> bool:
        """Whether an argument is a local struct in which this function has put a callback."""
        return any(
            dotted_name(getattr(each, "operand", each)) in self._hook_structs for each in call.args
        )

    @cached
    def _hook_structs(self) -> set[str]:
        return {
            target.value.id
            for target, value in assignments(self.function)
            if isinstance(target, nodes.Attribute)
            and isinstance(target.value, nodes.Name)
            and self._is_callback(value)
        }

    def _is_pointer_variable(self, address: Resource) -> bool:
        """Its address is passed to be filled."""
        return isinstance(
            getattr(self.function.names.get(address.path), "type", None), types.Pointer
        )

    @staticmethod
    def _is_void_parameter(callee: Function, position: int) -> bool:
        parameters = callee.signature.parameters
        return position < len(parameters) and parameters[position].type == types.Pointer(types.VOID)

    @cached
    def _resets(self) -> dict[str, list[nodes.Call]]:
        """The last few calls of each function that pass a NULL."""
        found: dict[str, list[nodes.Call]] = {}
        for call in self.function.index.all(nodes.Call):
            if any(isinstance(each, nodes.Constant) for each in call.args):
                found[called_name(call)] = [*found.get(called_name(call), [])[-3:], call]
        return found

    def _is_reset(self, call: nodes.Call, position: int) -> bool:
        """A later call of the same function with NULL shows that the library kept the pointer."""
        return any(
            other.at > call.at
            and position < len(other.args)
            and constant_truth(other.args[position]) is False
            for other in self._resets.get(called_name(call), ())
        )


def _object_behind(value: Value) -> Value:
    """The object itself, for a `PyObject*`."""
    owner = value.within if value and value.kind is Kind.POINTER else None
    return owner if owner and owner.is_object else value


def _is_read_only(callee: Function | None, position: int) -> bool:
    parameters = callee.signature.parameters if callee else ()
    kind = parameters[position].type if position < len(parameters) else None
    return isinstance(kind, types.Pointer | types.Reference) and kind.to_const


def _takes_object(callee: Function | None, position: int) -> bool:
    """A function that takes a `PyObject*` can add a reference."""
    parameters = callee.signature.parameters if callee else ()
    kind = parameters[position].type if position < len(parameters) else None
    return isinstance(kind, types.Pointer) and str(kind.target) == "PyObject"


def _takes_callback(callee: Function) -> bool:
    kinds = (each.type for each in callee.signature.parameters)
    return any(isinstance(getattr(each, "target", each), types.Signature) for each in kinds)
