"""File contents as one run sees them: the disk, under an overlay of unwritten text."""

import hashlib
import os
import stat
import time
from collections.abc import Mapping
from pathlib import Path

from cylint.semantic.search import UNLISTED
from cylint.syntax.source import read_up_to_limit

Overlay = Mapping[Path, bytes]

MISSING, UNREADABLE, UNSTEADY = b"missing", b"unreadable", b"unsteady"


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


class Digests:
    """The digest of any path, computed once in a run."""

    def __init__(self) -> None:
        self._started = time.time_ns()
        self._on_disk: dict[str, bytes] = {}
        self._overlaid: dict[str, bytes] = {}

    def use(self, overlay: Overlay) -> None:
        self._overlaid = {str(path): digest(data) for path, data in overlay.items()}

    def _compute(self, path: str) -> bytes:
        try:
            mode = os.stat(path).st_mode
            if stat.S_ISDIR(mode):
                names = sorted(name for name in os.listdir(path) if not name.startswith(UNLISTED))
                return digest(os.fsencode("/".join(names)))
            if not stat.S_ISREG(mode):
                return UNREADABLE
            value = digest(read_up_to_limit(Path(path)))
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return MISSING
        except OSError:
            return UNREADABLE
        # Saved during this run: there is no telling which version the rules have seen.
        changes, now = (status.st_mtime_ns, status.st_ctime_ns), time.time_ns()
        return UNSTEADY if any(self._started <= each <= now for each in changes) else value

    def of(self, path: str) -> bytes:
        if path in self._overlaid:
            return self._overlaid[path]
        if path not in self._on_disk:
            self._on_disk[path] = self._compute(path)
        return self._on_disk[path]

    def match(self, inputs: Mapping[str, bytes]) -> bool:
        return all(self.of(path) == value for path, value in inputs.items())
