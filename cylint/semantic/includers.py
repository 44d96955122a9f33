"""Find the file that includes a fragment. This reads text only, and never parses."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from cylint.semantic.search import PROJECT_MARKERS, include_paths, listing, project_tree
from cylint.syntax.source import CYTHON_SUFFIXES, MAX_FILE_BYTES

_INCLUDE = re.compile(rb"""include[ \t]*["']([^"'\n\0]+\.p(?:xi|yx|xd))["']""")


class Includers:
    def __init__(self, overlay: Mapping[Path, bytes] = {}) -> None:
        self._overlay = overlay
        self._listing = cache(listing)
        self._included_from = cache(self._scan)
        self._included_below = cache(self._scan_tree)

    def host_of(self, path: Path) -> Path:
        """The top-level file whose chain of `include`s holds this one; itself if there is none."""
        chain = [path]
        while (includer := self._includer(chain[-1])) and includer not in chain:
            chain.append(includer)
        return chain[-1]

    def _includer(self, path: Path) -> Path | None:
        above: list[Path] = []
        for directory in path.parents:
            if includer := self._included_from(directory).get(path):
                return includer
            if any(marker in self._listing(directory) for marker in PROJECT_MARKERS):
                return (
                    self._included_below(directory).get(path.name)
                    if path.suffix == ".pxi"
                    else None
                )
            # Outside a project, as in an unpacked wheel, look no further than nearby folders.
            above += [directory] if len(above) < 3 and path.suffix == ".pxi" else []
        beside = (directory / name for directory in above for name in self._listing(directory))
        return next(filter(None, (self._included_from(each).get(path) for each in beside)), None)

    def _scan(self, directory: Path) -> dict[Path, Path]:
        """Each file that one in this directory includes, with the first that does."""
        found: dict[Path, Path] = {}
        for includer, filename in self._includes(directory):
            for path in include_paths(filename, includer):
                if path in self._overlay or os.path.isfile(path):
                    found.setdefault(path, includer)
                    break
        return found

    def _scan_tree(self, root: Path) -> dict[str, Path]:
        """Includers anywhere in a project, by file name: the build's search path is unknown."""
        found: dict[str, Path] = {}
        for directory, _ in project_tree(root):
            for includer, filename in self._includes(directory):
                if not os.path.isfile(includer.parent / filename) or ".." in filename:
                    found.setdefault(os.path.basename(filename), includer)
        return found

    def _includes(self, directory: Path) -> Iterator[tuple[Path, str]]:
        for name in self._listing(directory):
            if name.endswith(CYTHON_SUFFIXES):
                data = self._read(directory / name)
                for match in _INCLUDE.finditer(data):
                    before = data[max(match.start() - 200, 0) : match.start()].rstrip(b" \t")
                    if before in (b"", b"\xef\xbb\xbf") or before[-1] in b"\r\n":
                        yield directory / name, os.fsdecode(match[1])

    def _read(self, path: Path) -> bytes:
        if path in self._overlay:
            return self._overlay[path]
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                return path.read_bytes()
        return b""
