"""The base of the interpreter's parts, each of which handles one kind of call."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cylint.flow.ownership.expressions import Expressions


class Part:
    def __init__(self, interpreter: Expressions) -> None:
        self.interpreter = interpreter
        self.machine = interpreter.machine
        self.function = interpreter.function
