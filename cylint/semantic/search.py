"""Where a cimported module, an included file or a companion file may be."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from cylint.syntax.source import TEMPLATE_SUFFIXES

PROJECT_MARKERS = (".git", "pyproject.toml", "setup.py")
# What tools leave in a folder that is searched.
UNLISTED = (".", "__pycache__")
BUNDLED_PACKAGES = {"libc", "libcpp", "cpython", "posix"}


@cache
def bundled_directory() -> Path:
    """Cython's own declarations of libc, libcpp and cpython."""
    spec = find_spec("Cython")
    return Path((spec and spec.origin) or "").with_name("Includes")


@cache
def _installed_directories() -> list[Path]:
    return [Path(entry) for entry in sys.path if entry.endswith("-packages")]


def module_paths(
    dotted: str, level: int, directory: Path, include_dirs: Sequence[Path]
) -> Iterator[Path]:
    """Any directory above the importer may be the root: packages need no `__init__`."""
    parts = dotted.split(".") if dotted else []
    above = [directory, *directory.parents]
    if level:
        roots = above[level - 1 : level]
    elif parts[0] in BUNDLED_PACKAGES:
        roots = [bundled_directory(), *include_dirs, *above]
    elif parts[0] == "cython":
        roots = []
    else:
        roots = [*above, *include_dirs, bundled_directory(), *_installed_directories()]
    for root in roots:
        if parts:
            yield root.joinpath(*parts[:-1], f"{parts[-1]}.pxd")
        # NumPy ships its declarations for Cython 3 under this name.
        if dotted == "numpy":
            yield root / dotted / "__init__.cython-30.pxd"
        yield root.joinpath(*parts, "__init__.pxd")


def include_paths(
    filename: str, includer: Path, include_dirs: Sequence[Path] = ()
) -> Iterator[Path]:
    for root in (*includer.parents, *include_dirs):
        yield Path(os.path.normpath(root / filename))


def companions(path: Path, suffix: str) -> Iterator[Path]:
    """The file of the same stem with another suffix; for a template, its template first."""
    if path.suffix in TEMPLATE_SUFFIXES:
        plain = Path(path.parent, path.stem).with_suffix(suffix)
        yield plain.with_name(plain.name + path.suffix)
        yield plain
    else:
        yield path.with_suffix(suffix)


def listing(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def project_tree(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files, in order, without hidden folders and virtual environments."""
    for folder, below, files in os.walk(root):
        entered = (name for name in below if not name.startswith(UNLISTED))
        below[:] = [] if "pyvenv.cfg" in files else sorted(entered)
        yield Path(folder), sorted(files)
