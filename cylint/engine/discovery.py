"""From the paths on the command line to the files to check."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from cylint.engine import globs
from cylint.engine.configuration import Configuration
from cylint.engine.diagnostics import Problem
from cylint.engine.errors import describe
from cylint.syntax.source import TEMPLATE_SUFFIXES, cython_suffix

SKIPPED_FOLDERS = frozenset({
    ".cylint_cache", ".direnv", ".eggs", ".git", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox",
    ".pixi", ".pytest_cache", ".ruff_cache", ".svn", ".tox", ".venv", "__pycache__",
    "__pypackages__", "_build", "dist", "node_modules", "site-packages", "venv",
})  # fmt: skip

# The patterns of one ignore file, and the folder they are relative to.
Ignores = tuple[tuple[str, ...], Path]


def repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def _ignores_in(folder: Path) -> Iterator[Ignores]:
    for file in (folder / ".git/info/exclude", folder / ".gitignore"):
        if os.path.isfile(file):
            lines = file.read_text("utf-8-sig", "surrogateescape").splitlines()
            patterns = tuple(line for line in lines if line and not line.startswith("#"))
            yield globs.well_formed(patterns), folder


def _is_ignored(ignores: list[Ignores], path: Path, is_folder: bool) -> bool:
    verdicts = (globs.verdict(*each, path, is_folder) for each in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _ignores_above(folder: Path) -> list[Ignores]:
    """A folder that the user names is searched even if git ignores it."""
    top = repository_of(folder) or Path.cwd()
    above = [each for each in reversed(folder.parents) if each.is_relative_to(top)]
    ignores = [each for parent in above for each in _ignores_in(parent)]
    return [each for each in ignores if not _is_ignored([each], folder, is_folder=True)]


class Discovery:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self.errors: list[Problem] = []

    def is_excluded(self, path: Path, is_folder: bool = False) -> bool:
        settings = self._configuration.governing(path)
        inside = path.relative_to(settings.root).parts if path.is_relative_to(settings.root) else ()
        return not SKIPPED_FOLDERS.isdisjoint(inside) or settings.excludes(path, is_folder)

    def _walk(self, folder: Path, ignores: list[Ignores], obey_exclude: bool) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            settings = self._configuration.within(folder)
            ignores = [*ignores, *_ignores_in(folder)] if settings.keys.respect_gitignore else []
        except OSError as error:
            self.errors.append(Problem(folder, describe(error)))
            return
        for entry in entries:
            path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
            if (
                (entry.name not in SKIPPED_FOLDERS if is_folder else cython_suffix(path))
                and not _is_ignored(ignores, path, is_folder)
                and not (obey_exclude and settings.excludes(path, is_folder))
            ):
                yield from self._walk(path, ignores, obey_exclude) if is_folder else [path]

    def walk(self, folder: Path, obey_exclude: bool = True) -> list[Path]:
        """The Cython files in a folder. A template gives way to its output, if that is there."""
        obey_exclude &= not self._configuration.governing(folder).excludes(folder, is_folder=True)
        found = dict.fromkeys(self._walk(folder, _ignores_above(folder), obey_exclude))
        return [
            path
            for path in found
            if path.suffix not in TEMPLATE_SUFFIXES or path.with_suffix("") not in found
        ]

    def files(self, paths: Iterable[Path], force_exclude: bool) -> list[Path]:
        """Each file once, however many names lead to it."""
        found: list[Path] = []
        for path in paths:
            is_folder = os.path.isdir(path)
            if not (force_exclude and self.is_excluded(path, is_folder)):
                found += self.walk(path) if is_folder else [path]
        unique: dict[str, Path] = {}
        for path in sorted(found, key=os.path.islink):
            try:
                is_regular = stat.S_ISREG(path.stat().st_mode)
            except OSError as error:
                self.errors.append(Problem(path, describe(error)))
                continue
            if is_regular:
                unique.setdefault(os.path.realpath(path), path)
            else:
                self.errors.append(Problem(path, "not a regular file"))
        return sorted(unique.values())
