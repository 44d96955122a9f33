from collections.abc import Iterator

from cylint.findings import Finding
from cylint.flow.ownership.classes import field_path
from cylint.flow.ownership.library import called_name
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.semantic.expressions import receiver
from cylint.syntax import nodes


@rule("OWN021")
def dealloc_calls_python_method(method: nodes.FunctionDef, ctx: Context) -> Iterator[Finding]:
    """`__dealloc__` calls a `def` or `cpdef` method of `self`.

    The call goes to a subclass's override, after that subclass's attributes are gone. The override
    raises, the error is printed and lost, and the clean-up is skipped.

    Bad:
        cdef class Port:
            cdef bint is_open

            def close(self):
                self.is_open = False

            def __dealloc__(self):
                self.close()

    Good:
        cdef class Port:
            cdef bint is_open

            cdef void shut(self) noexcept:
                self.is_open = False

            def close(self):
                self.shut()

            def __dealloc__(self):
                self.shut()

    Not reported:
        `cdef` methods, private methods, which users do not override, and classes that are `final`
        or `internal`.
    """
    function, cls = ctx.function, ctx.cls
    if method.name != "__dealloc__" or not (function and cls and cls.node.is_cdef):
        return
    if cls.has_decorator("final") or cls.has_decorator("internal"):
        return
    for call in ctx.index.all(nodes.Call):
        instance, callee = receiver(function, call), function.callee(call)
        is_python = (
            callee is not None
            and (callee.is_def or callee.is_cpdef)
            and not callee.has_decorator("final")
        )
        if (
            instance
            and is_python
            and field_path(function, instance) == ()
            and not called_name(call).startswith("_")
        ):
            yield Finding(
                ctx.span(call),
                f"`__dealloc__` calls `{called_name(call)}`, which a Python subclass can override",
                help="move the clean-up into a `cdef` method, and call that from both",
            )
