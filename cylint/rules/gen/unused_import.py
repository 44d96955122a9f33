import sys
from collections.abc import Iterator

from cylint.findings import Finding, Fix
from cylint.rules.context import Context
from cylint.rules.gen.names import hides_reads, is_whole, used_names, uses_of
from cylint.rules.gen.removal import remove_item, remove_statement
from cylint.rules.registry import rule
from cylint.semantic.exports import Exports
from cylint.semantic.scopes import Module
from cylint.semantic.search import BUNDLED_PACKAGES
from cylint.semantic.symbols import Variable
from cylint.syntax import nodes
from cylint.syntax.walk import dotted_name, walk

AnyImport = nodes.Import | nodes.ImportFrom

_CYTHON_PACKAGES = {"cython", *BUNDLED_PACKAGES}
_IMPORTED_FOR_EFFECT = {"antigravity", "readline", "rlcompleter", "site", "this"}
_CATCH_IMPORT_ERROR = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


@rule("GEN001")
def unused_import(statement: nodes.Import | nodes.ImportFrom, ctx: Context) -> Iterator[Finding]:
    """A name is imported or cimported, and never used.

    It slows the import or the build, and misleads the reader about what the module depends on.

    Bad:
        from libc.math cimport cos, sin

        def wave(double t):
            return sin(t)

    Good:
        from libc.math cimport sin

        def wave(double t):
            return sin(t)

    Not reported:
        Names used in an included or including file, in an annotation (quoted too) or in any `IF`
        branch. Re-exports: names in `__all__`, `import a as a`, imports of an `__init__`, all
        cimports of a .pxd, and names that a file in the same folder, or an `__init__` above it,
        imports from this module. An import that is only tried, under `except ImportError`.
        Modules with a template or a missing include, and fragments with several includers.

    Fix:
        Removes the name. That is unsafe where the import may matter anyway: a Python import from
        outside the standard library may run code or be re-exported, and the last cimport of a
        module may bring in a header that other C code needs.
    """
    unused = {alias for alias in statement.names if _is_unused(alias, statement, ctx)}
    stays = len(unused) < len(statement.names)
    if not unused or (not stays and _is_only_tried(statement, ctx)):
        return
    spans = [ctx.span(alias) for alias in statement.names]
    for position, alias in enumerate(statement.names):
        if alias not in unused:
            continue
        edit = (
            remove_item(ctx.source, spans, position)
            if len(spans) > 1
            else remove_statement(ctx.source, ctx.span(statement))
        )
        name, verb = alias.as_name or alias.name, "cimport" if statement.is_cimport else "import"
        fix = (
            Fix(f"remove the {verb}", (edit,), _has_no_effect(alias, statement, stays, ctx))
            if edit
            else None
        )
        yield Finding(spans[position], f"`{name}` is {verb}ed but never used", fix=fix)


def _is_unused(alias: nodes.Alias, statement: AnyImport, ctx: Context) -> bool:
    name, module = alias.bound_name, ctx.module
    if name == "*" or (alias.name == alias.as_name and not statement.is_cimport):
        return False
    if ctx.function and ctx.index.owner is not ctx.tree:
        uses = uses_of(ctx)
        return uses.is_local(name) and not (
            uses.is_read(name) or name in uses.free or hides_reads(uses)
        )
    if ctx.scope is not module or module.is_interface or not is_whole(module):
        return False
    if name in used_names(module) or _is_for_interface(name, module):
        return False
    exports = ctx.project.shared(Exports, module)
    if ctx.source.path != module.path and exports.is_included_twice(ctx.source.path):
        return False
    return statement.is_cimport or not (
        module.path.stem == "__init__" or name.startswith("__") or name in exports
    )


def _is_for_interface(name: str, module: Module) -> bool:
    """Whether the .pxd declares the name as a variable, or uses it without a cimport."""
    if module.interface is None:
        return False
    if declared := module.interface.binding(name):
        return isinstance(declared, Variable) and name in module.interface.names
    return name in used_names(module.interface)


def _is_only_tried(statement: AnyImport, ctx: Context) -> bool:
    parent = ctx.parent(statement)
    return (
        isinstance(parent, nodes.Try)
        and statement in parent.body
        and any(
            handler.types is None
            or not _CATCH_IMPORT_ERROR.isdisjoint(map(dotted_name, walk(*handler.types)))
            for handler in parent.handlers
        )
    )


def _origin(alias: nodes.Alias, statement: AnyImport) -> str:
    if isinstance(statement, nodes.Import):
        return alias.name
    return "." * statement.level + statement.module


def _has_no_effect(alias: nodes.Alias, statement: AnyImport, stays: bool, ctx: Context) -> bool:
    """`stays` tells that the statement is kept for another name."""
    package = _origin(alias, statement).partition(".")[0]
    if not ctx.function and ctx.source.path != ctx.module.path:
        return False  # A file in another folder may include the fragment too.
    if not statement.is_cimport:
        is_inert = package in {*sys.stdlib_module_names, "cython"} - _IMPORTED_FOR_EFFECT
        return is_inert and used_names(ctx.module).isdisjoint(("globals", "eval", "exec"))
    if package == "cython" or (stays and isinstance(statement, nodes.ImportFrom)):
        return True
    halves = [each for each in (ctx.module, ctx.module.interface) if each and each.names]
    blocks = [block for each in halves for block, _ in each.extern_blocks]
    if package in _CYTHON_PACKAGES:
        return not any(block.verbatim or block.header is None for block in blocks)
    dotted = statement.module if isinstance(statement, nodes.ImportFrom) else alias.name
    is_found = ctx.module.cimport(dotted, getattr(statement, "level", 0), ctx.source.path)
    # NumPy's C API is initialised in the modules that cimport it.
    return bool(is_found) and not blocks and package != "numpy"
