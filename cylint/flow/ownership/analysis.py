"""Run the ownership analysis on demand, callees first, and keep what it learns."""

from dataclasses import dataclass

from cylint.flow.options import OwnershipOptions
from cylint.flow.ownership.calls import constructed_class, is_followed
from cylint.flow.ownership.classes import ClassSummary
from cylint.flow.ownership.exit_borrows import check_borrows
from cylint.flow.ownership.exit_duties import check_duties
from cylint.flow.ownership.facts import Fact
from cylint.flow.ownership.interpreter import Interpreter
from cylint.flow.ownership.knowledge import Copies
from cylint.flow.ownership.library import (
    Library,
    all_functions,
    assignments,
    called_name,
    may_retain,
)
from cylint.flow.ownership.machine import Machine
from cylint.flow.ownership.memory import RESULT, Memory
from cylint.flow.ownership.summaries import Case, Summary
from cylint.flow.paths import Jump
from cylint.semantic import types
from cylint.semantic.project import Project
from cylint.semantic.scopes import FunctionScope, Module
from cylint.semantic.symbols import Class, Function, Struct, is_python_object
from cylint.syntax import nodes
from cylint.syntax.walk import without_casts

MAX_CALL_DEPTH = 40
# A function with more ways to return than this has no summary.
MAX_CASES = 24


@dataclass(frozen=True)
class _Analysed:
    machine: Machine
    exits: list[tuple[Jump, Memory]]
    summary: Summary | None


class Ownership:
    def __init__(self, project: Project, options: OwnershipOptions) -> None:
        self.project = project
        self.options = options
        self._analysed: dict[FunctionScope, _Analysed] = {}
        self._in_progress: list[FunctionScope] = []
        self._effects: dict[FunctionScope, bool] = {}
        self._recursive: set[FunctionScope] = set()

    def library(self, module: Module) -> Library:
        return self.project.shared(Library, module, self.options)

    def class_summary(self, cls: Class) -> ClassSummary:
        return self.project.shared(ClassSummary, self, cls)

    def facts(self, function: FunctionScope) -> list[Fact]:
        if not self._has_effects(function):
            return []
        analysed = self._analyse(function)
        check_borrows(analysed.machine, analysed.exits)
        check_duties(analysed.machine, analysed.exits)
        return list(analysed.machine.facts.values())

    def summary(self, function: FunctionScope) -> Summary | None:
        """None where a call's effect is unknown, as for a function that is part of a recursion."""
        if function in self._in_progress:
            self._recursive.update(self._in_progress[self._in_progress.index(function) :])
            return None
        if len(self._in_progress) > MAX_CALL_DEPTH:
            return None
        summary = self._analyse(function).summary
        return None if function in self._recursive else summary

    def is_entry_point(self, function: FunctionScope) -> bool:
        """Whether what a function leaves behind is final: no caller in sight can repair it."""
        return function.node.kind != "cdef" or function.name not in self.project.shared(
            _called_names, function.module
        )

    def _analyse(self, function: FunctionScope) -> _Analysed:
        if function not in self._analysed:
            self._in_progress.append(function)
            try:
                machine = Machine(self, function)
                interpreter = Interpreter(machine)
                exits = interpreter.run(function.node.body, interpreter.entry_state())
            finally:
                self._in_progress.pop()
            is_complete = (
                not interpreter.dropped_paths
                and not function.index.all(nodes.Yield)
                and not function.node.is_async
            )
            self._analysed[function] = _Analysed(
                machine, exits, _summarise(machine, exits) if is_complete else None
            )
        return self._analysed[function]

    def _has_events(self, function: FunctionScope) -> bool:
        """A quick look for anything that could lead to a finding."""
        index, type_of = function.index, function.type_of
        if index.all(nodes.Delete) or isinstance(function.signature.result, types.Pointer | Struct):
            return True
        takes_addresses = any(
            isinstance(type_of(each), types.MemoryView) for each in index.all(nodes.Cast)
        )
        if takes_addresses or self._stores_pointers(function):
            return True
        library = self.library(function.module)
        for call in index.all(nodes.Call):
            role = library.role(function, call)
            if role is not None and not isinstance(role, Copies):
                return True
            if role is None and self._call_matters(function, call):
                return True
        return any(
            _may_be_address(function, each.value) for each in index.all(nodes.Return) if each.value
        )

    def _stores_pointers(self, function: FunctionScope) -> bool:
        for target, value in assignments(function):
            value = without_casts(value)
            if type(value) is nodes.Number or (
                type(value) is nodes.Constant and type(target) is not nodes.Attribute
            ):
                continue
            kind = (
                function.type_of(target)
                if isinstance(target, nodes.Expr)
                else function.resolve_type(getattr(target, "type", None))
            )
            if isinstance(kind, types.Pointer):
                is_local = (
                    getattr(target, "id", getattr(target, "name", None)) in function.names
                    and type(target) is not nodes.Attribute
                )
                if not is_local or type(value) is not nodes.Name or types.is_c_string(kind):
                    return True
        return False

    def _call_matters(self, function: FunctionScope, call: nodes.Call) -> bool:
        arguments = [*call.args, *(each.value for each in call.keywords)]
        callee = function.callee(call)
        if callee is None:
            is_project_code = constructed_class(function, call) or isinstance(
                function.resolve(getattr(call.function, "value", call)), Class
            )
            return bool(is_project_code and arguments) and any(
                _may_be_address(function, each)
                for each in (*arguments, *function.index.all(nodes.Cast))
            )
        if not is_followed(function, callee):
            is_c_method = isinstance(call.function, nodes.Attribute) and called_name(call) in (
                "c_str",
                "data",
                "push_back",
            )
            return (
                is_c_method
                or any(
                    (
                        type(without_casts(each)) is nodes.Attribute
                        and is_python_object(function.type_of(without_casts(each)))
                        and type(getattr(without_casts(each), "value", None)) is nodes.Call
                    )
                    or (
                        may_retain(called_name(call))
                        and is_python_object(function.type_of(without_casts(each)))
                    )
                    for each in arguments
                )
                or (
                    may_retain(called_name(call))
                    and bool(function.index.all(nodes.AddressOf))
                    and any(isinstance(function.resolve(each), Function) for each in arguments)
                )
            )
        if isinstance(callee.signature.result, types.Pointer | Struct) or any(
            _may_be_address(function, each) for each in arguments
        ):
            return True
        is_near = callee.scope.module in (function.module, function.module.interface) or isinstance(
            callee.node, nodes.FunctionDef
        )
        return bool(is_near and callee.definition and self._has_effects(callee.definition))

    def _has_effects(self, function: FunctionScope) -> bool:
        if function not in self._effects:
            self._effects[function] = False
            self._effects[function] = self._has_events(function)
        return self._effects[function]


def _may_be_address(function: FunctionScope, expr: nodes.Expr) -> bool:
    inner = without_casts(expr)
    if type(inner) is nodes.BinOp:
        return _may_be_address(function, inner.left)
    return isinstance(function.type_of(inner), types.Pointer | types.Array) or isinstance(
        function.type_of(expr), types.Pointer
    )


def _called_names(module: Module) -> set[str]:
    return {
        called_name(call)
        for function in all_functions(module)
        for call in function.index.all(nodes.Call)
    }


def _summarise(machine: Machine, exits: list[tuple[Jump, Memory]]) -> Summary | None:
    function = machine.function
    stable = {
        each.name: position
        for position, each in enumerate(function.parameters)
        if function.names and not each.values
    }
    cases: list[Case] = []
    taken_on_raise: set[int] = set()
    for jump, memory in exits:
        if memory.has_forgotten:
            return None
        if jump.kind == "raise":
            stored = (
                value
                for (holder, _), value in memory.slots.items()
                if holder is not machine.frame and value
            )
            touched = (
                *memory.released,
                *memory.escaped,
                *stored,
                *(holder for holder, _ in memory.stores),
            )
            taken_on_raise.update(
                position for each in touched if (position := each.ancestry[-1].position) is not None
            )
            continue
        requires = {stable[key]: truth for key, truth in memory.conditions.items() if key in stable}
        cases.append(Case(memory, memory.slots.get((machine.frame, RESULT)), requires))
    return (
        Summary(cases, taken_on_raise, machine.used_parameters) if len(cases) <= MAX_CASES else None
    )
