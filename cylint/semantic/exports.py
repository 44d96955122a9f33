"""Which of a module's names other code is meant to import from it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cylint.caching import cached
from cylint.semantic.project import Project
from cylint.semantic.scopes import Module
from cylint.semantic.uses import ProjectUses
from cylint.syntax import nodes
from cylint.syntax.source import CYTHON_SUFFIXES, stem
from cylint.syntax.walk import walk

_SUFFIXES = (".py", ".pyi", *CYTHON_SUFFIXES)
_INITIALISERS = ("__init__.py", "__init__.pyi", "__init__.pyx")
_WORD = re.compile(r"\w+")


class Exports:
    """Importers are looked for in the module's folder and in the `__init__` files above it."""

    def __init__(self, module: Module) -> None:
        self._module = module

    def __contains__(self, name: str) -> bool:
        return name in self._listed or name in self._imported_by_neighbours

    @cached
    def _listed(self) -> set[str]:
        """The strings of each statement that sets or extends `__all__`."""
        statements = []
        for file in ProjectUses.of(self._module.project).in_module(self._module):
            statements += [each.binder for each in file.bindings.get("__all__", ())]
            for read in file.reads.get("__all__", ()):
                around = (
                    each for each in file.index.ancestors(read) if isinstance(each, nodes.Stmt)
                )
                statements.append(next(around, read))
        return {each.value for each in walk(*statements) if isinstance(each, nodes.String)}

    @cached
    def _imported_by_neighbours(self) -> set[str]:
        path = self._module.path
        own = re.escape(stem(path))
        taken = re.compile(
            rf"{own}(?<!\w{own})(?:\.(\w+)|[ \t]+import\b[ \t]*(\([^()]*|(?:\\\r?\n|[^\n#])*))"
        )
        above = (folder / name for folder in path.parents[1:] for name in _INITIALISERS)
        names = set()
        for text in self._texts([*self._files_beside(path), *above]):
            for attribute, listed in taken.findall(text):
                names.update(_WORD.findall(attribute or listed))
        return names

    def is_included_twice(self, fragment: Path) -> bool:
        """Whether a file beside the fragment, or beside this module, includes it as well."""
        include = re.compile(rf"include[ \t]*[\"'](?:[^\"'\n]*/)?{re.escape(fragment.name)}[\"']")
        neighbours = {*self._files_beside(fragment), *self._files_beside(self._module.path)}
        return any(include.search(text) for text in self._texts(sorted(neighbours)))

    def _files_beside(self, path: Path) -> list[Path]:
        beside = self._module.files_in(path.parent)
        return [each for each in beside if each.name.endswith(_SUFFIXES)]

    def _texts(self, paths: list[Path]) -> Iterator[str]:
        """The contents of those that exist and are no part of the module."""
        project = self._module.project
        for path in paths:
            if path not in self._module.files and self._module.find_file([path]):
                yield project.shared(_text, project, path)


def _text(project: Project, path: Path) -> str:
    with suppress(OSError):
        return project.read(path).decode(errors="replace")
    return ""
