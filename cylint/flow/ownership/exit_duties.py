"""At each way out of a function: what is leaked, lost or left pointing at freed memory."""

from cylint.flow.ownership import facts, knowledge
from cylint.flow.ownership.classes import (
    CONSTRUCTORS,
    FINALISERS,
    ClassSummary,
    field_path,
    is_public,
    path_of,
)
from cylint.flow.ownership.lookups import assignments
from cylint.flow.ownership.machine import Machine
from cylint.flow.ownership.memory import (
    CONTENTS,
    ELEMENT,
    RESULT,
    Duty,
    Kind,
    Memory,
    Release,
    Resource,
    Step,
)
from cylint.flow.paths import Jump
from cylint.semantic import types
from cylint.semantic.symbols import Class
from cylint.syntax import nodes
from cylint.syntax.walk import walk


def check_duties(machine: Machine, exits: list[tuple[Jump, Memory]]) -> None:
    returns = [(jump, memory) for jump, memory in exits if jump.kind == "return"]
    # What the last `return` has released is this function's to release, whoever else has seen it.
    last = max((_offset(jump) for jump, _ in returns), default=0)
    finals = [memory for jump, memory in returns if _offset(jump) == last]
    released = {each.origin for memory in finals for each in memory.released}
    released -= {each.origin for memory in finals for each in memory.duties}
    ever_released = {each for _, memory in exits for each in memory.released}
    for jump, memory in (*returns, *(each for each in exits if each[0].kind == "raise")):
        if not memory.has_forgotten:
            check = _Exit(machine, jump, memory, ever_released)
            check.leaks(released)
            check.owning_fields()
            check.freed_fields()
    _excuse_stack_or_heap(machine, exits)


def _excuse_stack_or_heap(machine: Machine, exits: list[tuple[Jump, Memory]]) -> None:
    """A guarded release of a pointer to either is right, if the guard is not understood."""
    parents = machine.function.index.parents if machine.facts else {}
    for _, memory in exits:
        for resource, release in memory.released.items():
            node, origin = release.step.node, resource.origin
            is_guarded = isinstance(parents.get(parents.get(node, node)), nodes.Branch)
            if origin and is_guarded and machine.facts.pop((facts.InvalidRelease, node), None):
                machine.facts.pop((facts.Leak, origin.node), None)
                machine.facts.pop((facts.LeakOnException, origin.node), None)


def _offset(jump: Jump) -> float:
    return jump.node.at if jump.node else float("inf")


class _Exit:
    def __init__(
        self, machine: Machine, jump: Jump, memory: Memory, ever_released: set[Resource]
    ) -> None:
        self.machine = machine
        self.ever_released = ever_released
        self.function = machine.function
        self.memory = memory
        self.raises = jump.kind == "raise"
        self.leaves_at = machine.step(jump.node) if jump.node else None

    def _class_of(self, holder: Resource) -> ClassSummary | None:
        kind = holder.keeper.type
        is_cdef = isinstance(kind, Class) and kind.node.is_cdef
        return (
            self.machine.ownership.class_summary(kind)
            if isinstance(kind, Class) and is_cdef
            else None
        )

    def _kept(self) -> set[Resource]:
        memory = self.memory
        result = None if self.raises else memory.slots.get((self.machine.frame, RESULT))
        instances = (holder for holder, _ in memory.slots if isinstance(holder.type, Class))
        # What a block of ours holds is lost, or not, along with that block.
        inner = (
            value
            for holder in memory.duties
            for _, value in memory.contents(holder)
            if value is not holder and value in memory.duties
        )
        return memory.reachable([*memory.outside(), *instances, *inner, *filter(None, [result])])

    def _only_viewed(self) -> set[Resource]:
        """The block of a returned view, which does not free it, if nothing else has the block."""
        slots, frame = self.memory.slots, self.machine.frame
        view = None if self.raises else slots.get((frame, RESULT))
        if (
            view is None
            or not view.is_view
            or view in self.memory.escaped
            or self.function.node.kind == "cdef"
        ):
            return set()
        block = slots.get((view, "data"))
        holders = [
            place
            for place, value in slots.items()
            if place[0] is not frame and (value is block or place[0] is view)
        ]
        return {block} if block and len(holders) == 1 else set()

    def leaks(self, released_in_the_end: set[Step | None]) -> None:
        if not self.memory.duties:
            return
        kept = self._kept() - self._only_viewed()
        for resource, duty in self.memory.duties.items():
            is_ours = duty is Duty.HELD or (
                duty in (Duty.LENT, Duty.FILLED) and resource.origin in released_in_the_end
            )
            if resource in kept or not is_ours or resource.origin is None:
                continue
            if (facts.Leak, resource.origin.node) not in self.machine.facts:
                kind = facts.LeakOnException if self.raises else facts.Leak
                self.machine.report(kind(resource.origin, resource, self.leaves_at))

    def owning_fields(self) -> None:
        for (holder, path), store in self.memory.stores.items():
            summary = self._class_of(holder) if ELEMENT not in path else None
            if summary is None or (holder, path) not in self.memory.slots:
                continue
            value = self.memory.slots[holder, path]
            if value is not None and self._is_ours_if_made(value) and not self.raises:
                self._stored_acquisition(summary, holder, path, value, store.step)
            if (
                holder.position == 0
                and self.function.self_parameter
                and (path,) in summary.owned
                and store.target
            ):
                self._overwritten(
                    summary,
                    self.machine.initial_value((holder, path), types.Pointer(None), store.target),
                    store.step,
                )

    def _is_ours_if_made(self, value: Resource) -> bool:
        """A status that nothing looks at is taken for success."""
        duty, role = self.memory.duties.get(value), value.acquired_by
        if duty is Duty.UNCONFIRMED and role and role.certain and value.origin:
            return type(self.function.index.parents[value.origin.node]) is nodes.ExprStatement
        return duty is Duty.HELD

    def _stored_acquisition(
        self, summary: ClassSummary, holder: Resource, path: str, value: Resource, step: Step
    ) -> None:
        assert value.acquired_by and value.origin
        field, expected = path.removesuffix(f".{CONTENTS}"), value.acquired_by.releaser
        if not holder.is_object or "." in field:
            return
        releases = summary.final_releases.get((field,), [])
        actual = {each.role.releaser for each in releases}
        if actual and expected not in actual and actual <= knowledge.STANDARD_RELEASERS:
            self.machine.report(
                facts.WrongReleaser(releases[0].step, value.origin, expected, min(actual)),
                (releases[0].step.node, step.node),
            )
        elif not actual and not any(
            other is not holder or summary.may_ever_release(name.removesuffix(f".{CONTENTS}"))
            for (other, name), held in self.memory.slots.items()
            if held is value and other is not self.machine.frame
        ):
            self.machine.report(facts.FieldNeverReleased(step, value, field), value.origin.node)

    def _overwritten(self, summary: ClassSummary, old: Resource, step: Step) -> None:
        memory, name = self.memory, self.function.name
        if not is_public(self.function) or name in (
            *CONSTRUCTORS,
            *FINALISERS,
            "__setstate__",
            "__enter__",
        ):
            return
        if (
            not memory.is_detached(old)
            or old in self.ever_released
            or old in memory.null
            or old in self._kept()
        ):
            return
        match step.node:  # In `self.cursor = advance(self.cursor)` the call takes the old one.
            case nodes.Assign(value=nodes.Call(args=given)):
                if any(field_path(self.function, each) == (old.path,) for each in given):
                    return
        # A test of the object's state may show that the field is empty, or not owned.
        guards, tested = summary.guards((old.path,)), self._tested_before(step)
        if (
            guards is None
            or tested & {old.path, *guards, *self._written(old)}
            or tested - summary.cls.fields.keys()
        ):
            return
        self.machine.report(
            facts.FieldOverwritten(step, old.path, summary.final_releases[(old.path,)][0].step)
        )

    def _written(self, field: Resource) -> set[str]:
        """The fields of the same object that this path has changed."""
        return {path for holder, path in self.memory.stores if holder is field.keeper}

    def _tested_before(self, step: Step) -> set[str]:
        index = self.function.index
        tests = [each.test for each in index.all(nodes.Branch)]
        tests += [each.test for each in index.all(nodes.Assert)]
        parts = walk(*(each for each in tests if each.at < step.node.at))
        return {path[0] for part in parts if (path := field_path(self.function, part))}

    def freed_fields(self) -> None:
        function, memory = self.function, self.memory
        if (
            function.name.startswith(("__dealloc", "__del_"))
            or not memory.released
            or not self.machine.ownership.is_entry_point(function)
        ):
            return
        for resource, release in memory.released.items():
            for holder, path in self._fields_holding(resource) if release.role.frees else ():
                summary = self._class_of(holder)
                if (
                    summary is None
                    or (holder.keeper in memory.escaped and holder.keeper.kind is Kind.CREATED)
                    or memory.release_of(holder)
                ):
                    continue
                field = self.machine.initial_value(
                    (holder, path), types.Pointer(None), release.step.node
                )
                if self._is_released_again(summary, field):
                    self.machine.report(
                        facts.FieldLeftSet(
                            release.step, release, field, self.leaves_at if self.raises else None
                        )
                    )
            self._stale_aliases(resource, release)

    def _fields_holding(self, resource: Resource) -> list[tuple[Resource, str]]:
        places = [
            place
            for place, value in self.memory.slots.items()
            if value is resource and ELEMENT not in place[1]
        ]
        if (
            resource.parent
            and resource.kind is not Kind.POINTER
            and (resource.parent, resource.path) not in self.memory.slots
        ):
            places.append((resource.parent, resource.path))
        return [place for place in places if place[0].keeper.is_object]

    def _is_released_again(self, summary: ClassSummary, field: Resource) -> bool:
        """By the finaliser, or by a second call of this method."""
        path = path_of(field)
        written = self._written(field) - {path[0]}
        if path in summary.owned:
            guards = summary.guards(path)
            names = {word.rpartition(".")[2] for key in guards or () for word in key.split()}
            return (
                guards is not None
                and not names & written
                and (field.keeper.kind is Kind.GIVEN or not guards)
            )
        is_repeatable = (
            self.function.name not in (*CONSTRUCTORS, "__exit__")
            and self.function.node.kind != "cdef"
        )
        return (
            is_repeatable and field.keeper.position == 0 and not summary.finalisers and not written
        )

    def _stale_aliases(self, resource: Resource, release: Release) -> None:
        """Another field that points at the block, and that the function repairs on other paths."""
        summary = self._class_of(resource) if resource.is_owned_field and self.raises else None
        if (
            summary is None
            or resource.keeper.position != 0
            or (facts.FieldLeftSet, release.step.node) in self.machine.facts
        ):
            return
        written = {
            (*path_of(holder), path) if holder.parent else (path,)
            for holder, path in self.memory.stores
            if holder.keeper is resource.keeper
        }
        for target, _ in assignments(self.function):
            path = field_path(self.function, target)
            is_stale = (
                path and path not in written and summary.aliases.get(path) == path_of(resource)
            )
            if is_stale and target.at > release.step.node.at:
                self.machine.report(
                    facts.FieldLeftSet(
                        release.step, release, resource, self.leaves_at, self.machine.step(target)
                    )
                )
