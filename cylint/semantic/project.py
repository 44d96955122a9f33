"""The files of one run: each is read, parsed and analysed at most once."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from cylint.semantic.includers import Includers
from cylint.semantic.scopes import Module, Scope
from cylint.syntax import nodes
from cylint.syntax.parser import parse
from cylint.syntax.source import SourceError, SourceFile, read
from cylint.syntax.templates import masked

Shared = TypeVar("Shared")
_MISSING = object()


class ParsedFile(Struct, frozen=True):
    source: SourceFile
    tree: nodes.Module


class Project:
    """Paths are absolute. `overlay` gives contents that replace those on disk."""

    def __init__(
        self, include_dirs: Sequence[Path] = (), overlay: Mapping[Path, bytes] = {}
    ) -> None:
        self.include_dirs = include_dirs
        self.overlay = overlay
        self.size = 0  # Of the text read so far.
        self._includers = Includers(overlay)
        self._exists: dict[Path, bool] = {}
        self._sources: dict[Path, SourceFile] = {}
        self._parsed: dict[Path, ParsedFile | SourceError] = {}
        self._modules: dict[Path, Module | None] = {}
        self._shared: dict[Any, Any] = {}

    def with_overlay(self, overlay: Mapping[Path, bytes]) -> "Project":
        """The project with other contents. Files that stay the same are not parsed again."""
        project = Project(self.include_dirs, overlay)
        for path, source in self._sources.items():
            if overlay.get(path) == self.overlay.get(path):
                project._sources[path] = source
                if path in self._parsed:
                    project._parsed[path] = self._parsed[path]
        return project

    def shared(self, create: Callable[..., Shared], *args: Any) -> Shared:
        """`create(*args)`, made once per project: for analyses that keep what they learn."""
        shared: Shared = self._shared.get((create, args), _MISSING)
        if shared is _MISSING:
            shared = self._shared[create, args] = create(*args)
        return shared

    def exists(self, path: Path) -> bool:
        if path not in self._exists:
            self._exists[path] = path in self.overlay or os.path.isfile(path)
        return self._exists[path]

    def read(self, path: Path) -> bytes:
        return read(path, self.overlay)

    def source(self, path: Path) -> SourceFile:
        """Raises `SourceError` or `OSError`."""
        if path not in self._sources:
            source = SourceFile.decode(path, self.read(path))
            self.size += len(source.text)
            self._sources[path] = masked(source) if source.is_template else source
        return self._sources[path]

    def parse(self, path: Path) -> ParsedFile:
        """Raises `SourceError` or `OSError`."""
        if path not in self._parsed:
            try:
                self._parsed[path] = ParsedFile(self.source(path), parse(self.source(path)))
            except SourceError as error:
                self._parsed[path] = error
        parsed = self._parsed[path]
        if isinstance(parsed, SourceError):
            raise parsed
        return parsed

    def try_parse(self, path: Path) -> ParsedFile | None:
        with suppress(SourceError, OSError):
            return self.parse(path)
        return None

    def module(self, path: Path) -> Module | None:
        if path not in self._modules:
            file = self.try_parse(path)
            self._modules[path] = Module(self, file) if file else None
        return self._modules[path]

    def scope_of(self, path: Path) -> Scope | None:
        """Where a file's statements land: in the file that includes it, or in its own module."""
        host = self.module(self._includers.host_of(path))
        if host is not None and host.names is not None and path in host.files:
            return host.files[path]
        return self.module(path)

    def consulted(self, path: Path) -> set[Path]:
        """Every file that has been read, or looked for in vain, on behalf of this one."""
        host = self._includers.host_of(path)
        paths = {path, host}
        pending = [module for each in paths if (module := self._modules.get(each))]
        seen = set(pending)
        for module in pending:
            paths |= module.consulted
            pending += module.used - seen
            seen |= module.used
        return paths
