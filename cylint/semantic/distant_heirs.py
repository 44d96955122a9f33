"""Subclasses in files that no cimport leads to, such as .py files. This reads text only."""

import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from cylint.semantic.attributes import stores_of, subclasses
from cylint.semantic.project import Project
from cylint.semantic.scopes import Module
from cylint.semantic.search import PROJECT_MARKERS, project_tree
from cylint.semantic.symbols import Class

_SUFFIXES = (".py", ".pyx", ".pxd", ".pxi")
_PACKAGE_MARKERS = ("__init__.py", "__init__.pxd")
_BASES = re.compile(rb"class \w+\(([^)]{1,1000})\)")


def distant_heir_may_supply(cls: Class, name: str, user: Module) -> bool:
    """Whether other files of the project derive from the class, and define or can hold the name."""
    project = user.project
    own = {*user.files, *(user.interface.files if user.interface else ())}
    texts = project.shared(_texts, project, _root(user))
    heirs = project.shared(_files_by_base, project, _root(user))
    family = (each.name.strip("_") for each in (cls, *subclasses(cls, user)))
    heir = next((path for base in family for path in heirs.get(base, ()) if path not in own), None)
    # A quoted name may be set with `setattr`, or in `__dict__`.
    word = re.escape(name.encode())
    definition = re.compile(
        rb"(?:def |property |self\.|\n[ \t]+)%b *[(:=]|[\"']%b[\"']" % (word, word)
    )
    sources = (path for path, text in texts.items() if path not in own and definition.search(text))
    has_room = heir is not None and heir.suffix == ".py" and bool(stores_of(cls, name))
    if heir and (source := heir if has_room else next(sources, None)):
        user.consulted |= {heir, source}
        return True
    # A file that is added later may be the heir, so the folders count too.
    user.consulted |= {*texts, *project.shared(_listing, *_root(user))}
    return False


def _root(module: Module) -> tuple[Path, bool]:
    """The project or the outermost package, and whether to search below it."""
    folders = module.path.parents
    for markers, candidates in ((PROJECT_MARKERS, folders), (_PACKAGE_MARKERS, folders[::-1])):
        for folder in candidates:
            if any(os.path.exists(folder / each) for each in markers):
                return folder, True
    return folders[0], False


def _listing(root: Path, is_deep: bool) -> dict[Path, list[Path]]:
    """The source files in each folder."""
    return {
        folder: [folder / name for name in names if name.endswith(_SUFFIXES)]
        for folder, names in islice(project_tree(root), None if is_deep else 1)
    }


def _texts(project: Project, root: tuple[Path, bool]) -> dict[Path, bytes]:
    texts = {}
    paths = (path for paths in project.shared(_listing, *root).values() for path in paths)
    for path in filter(project.exists, paths):
        with suppress(OSError):
            texts[path] = project.read(path)
    return texts


def _files_by_base(project: Project, root: tuple[Path, bool]) -> dict[str, list[Path]]:
    """Underscores are dropped, for `from ._core import Node as _Node`."""
    found: dict[str, list[Path]] = {}
    for path, text in project.shared(_texts, project, root).items():
        for base in set(re.findall(rb"\w+", b" ".join(_BASES.findall(text)))):
            found.setdefault(base.decode().strip("_"), []).append(path)
    return found
