from collections.abc import Iterator

from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.gen.names import is_whole
from cylint.rules.registry import rule
from cylint.semantic.symbols import Class, Function
from cylint.syntax import nodes


@rule("GEN103")
def missing_definition(
    node: nodes.CDeclaration | nodes.ClassDef, ctx: Context
) -> Iterator[Finding]:
    """A .pxd declares a function, a method or a class that its .pyx never defines.

    Modules that cimport it compile. The error shows only when the .pyx is built, or at import.

    Bad:
        # shapes.pxd
        cdef double area(double radius)
        cdef double girth(double radius)
        # shapes.pyx
        cdef double area(double radius):
            return 3.14 * radius * radius

    Good:
        # shapes.pxd
        cdef double area(double radius)
        # shapes.pyx
        cdef double area(double radius):
            return 3.14 * radius * radius

    Not reported:
        `extern` declarations, a .pxd with no .pyx beside it, and a .pyx with a template or a
        missing include. A definition in any `IF` branch counts.
    """
    if not ctx.module.is_interface or ctx.function:
        return
    for symbol in _declared(node, ctx):
        pyx = ctx.module.implementation
        if pyx is None or _is_defined(symbol, ctx) or not is_whole(pyx):
            continue
        message = f"`{symbol.name}` is declared here, but `{pyx.path.name}` does not define it"
        yield Finding(symbol.span, message, help="define it, or remove the declaration")


def _declared(node: nodes.CDeclaration | nodes.ClassDef, ctx: Context) -> list[Class | Function]:
    if isinstance(node, nodes.ClassDef):
        cls = ctx.cls
        return [cls] if cls and not (node.is_forward or node.is_extern or cls.extern) else []
    if node.visibility == "extern" or isinstance(ctx.index.owner, nodes.CppClassDef):
        return []
    symbols = (ctx.scope.names.get(each.name) for each in node.variables)
    return [
        each
        for each in symbols
        if isinstance(each, Function) and each.node in node.variables and not each.extern
    ]


def _is_defined(symbol: Class | Function, ctx: Context) -> bool:
    if isinstance(symbol, Class):
        return symbol.implementation is not None
    body = ctx.scope.implementation
    # The methods of a class that is missing need no findings of their own.
    return body is None or symbol.name in body.names
