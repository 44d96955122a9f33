"""What the rules about names share."""

from cylint.findings import Edit
from cylint.rules.context import Context
from cylint.rules.edits import insert
from cylint.semantic.scopes import Module
from cylint.semantic.uses import ProjectUses, Uses
from cylint.syntax import nodes
from cylint.syntax.source import cython_suffix
from cylint.syntax.walk import NodeIndex, called_name

_LOOK_UP_BY_STRING = ("locals", "vars", "eval", "exec")


def uses_of(ctx: Context) -> Uses:
    """The names of the definition, or of the top of the file, that is being checked."""
    module = ctx.module
    return ProjectUses.of(module.project).find(ctx.index.owner, ctx.tree, ctx.source, module)


def module_uses(module: Module) -> list[Uses]:
    return ProjectUses.of(module.project).in_module(module)


def used_names(module: Module) -> set[str]:
    """All that any file of the module may take from the module's own scope."""
    return module.project.shared(_used_names, module)


def _used_names(module: Module) -> set[str]:
    return set().union(*(file.free for file in module_uses(module)))


def is_whole(module: Module) -> bool:
    """Whether all of the module's text is at hand: no file is missing, and none is a template."""
    sources = [file.source for file in module_uses(module)]
    return not (
        module.has_missing_include
        or cython_suffix(module.path) == ".pxi"
        or any(source.is_template for source in sources)
    )


def hides_reads(uses: Uses) -> bool:
    """Whether a variable may be read where no name is in sight."""
    has_include = uses.is_function and bool(uses.index.all(nodes.Include))
    return has_include or any(name in uses.reads for name in _LOOK_UP_BY_STRING)


def is_marked_unused(name: str) -> bool:
    return name.startswith(("_", "unused"))


def declares_by_call(ctx: Context) -> bool:
    """Whether `cython.locals` or `cython.declare` may type a variable by its name."""
    return ctx.project.shared(_declares_by_call, ctx.index)


def _declares_by_call(index: NodeIndex) -> bool:
    return any(called_name(call) in ("locals", "declare") for call in index.all(nodes.Call))


def is_taken(name: str, uses: Uses, ctx: Context) -> bool:
    """Whether a new variable of this name could clash with something."""
    return name in uses.bindings or name in uses.free or ctx.scope.binding(name) is not None


def add_underscore(node: nodes.Node, ctx: Context) -> Edit:
    return insert(ctx.source, node.at, "_")


def is_builtin(expr: nodes.Expr, ctx: Context, *names: str) -> bool:
    return isinstance(expr, nodes.Name) and expr.id in names and not ctx.scope.binding(expr.id)
