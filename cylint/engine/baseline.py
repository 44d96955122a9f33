"""Known findings, recognised by what they say and where they belong, never by line number."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cylint.engine.configuration import absolute
from cylint.engine.diagnostics import Diagnostic
from cylint.engine.errors import UsageError, describe
from cylint.engine.writing import write_file

VERSION = 1
_NAME = re.compile(r"[\w.]+")


class Entry(Struct, frozen=True, order=True, omit_defaults=True):
    """One finding, or one item of a finding that lists several, such as a missing member."""

    file: str
    code: str
    scope: str = ""
    message: str = ""
    item: str = ""
    # Only tells apart findings that are otherwise alike.
    source: str = ""


class _Header(Struct):
    version: int


class _Document(Struct):
    findings: list[Entry]


class Comparison(Struct):
    new: list[Diagnostic]
    known: int
    unmatched: list[Entry]


def _entries(diagnostic: Diagnostic, root: Path) -> list[Entry]:
    """None for a file that cannot be parsed: accepting that would switch off all its checks."""
    if diagnostic.is_unparsable:
        return []
    file = Path(os.path.relpath(diagnostic.place.path, root)).as_posix()
    source = " ".join(diagnostic.place.excerpt.split())
    entry = Entry(file, diagnostic.code, diagnostic.scope, source=source)
    itemised = [replace(entry, item=item) for item in diagnostic.items]
    return itemised or [replace(entry, message=diagnostic.message)]


def write_baseline(path: Path, diagnostics: Iterable[Diagnostic], root: Path) -> None:
    entries = sorted(entry for each in diagnostics for entry in _entries(each, root))
    lines = ",".join(f"\n    {json.dumps(msgspec.to_builtins(entry))}" for entry in entries)
    try:
        write_file(path, f'{{\n  "version": {VERSION},\n  "findings": [{lines}\n  ]\n}}\n'.encode())
    except OSError as error:
        raise UsageError(f"{path}: {describe(error)}") from error


def _read(path: Path) -> list[Entry]:
    try:
        document = json.loads(path.read_bytes())
        version = msgspec.convert(document, _Header).version
        if version != VERSION:
            raise UsageError(f"{path}: baseline version {version} is not {VERSION}; write it again")
        return msgspec.convert(document, _Document).findings
    except OSError as error:
        raise UsageError(f"{path}: {describe(error)}; --write-baseline makes one") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not a baseline: {error}") from error


def _root(entries: list[Entry], files: Collection[Path], likely: Sequence[Path]) -> Path:
    """The folder that the entries' paths start from: the one where most of them exist."""
    parents = {file.parent for file in files}
    candidates = parents.union(*(parent.parents for parent in parents))
    by_first_part: dict[str, set[str]] = {}
    for entry in entries:
        by_first_part.setdefault(entry.file.partition("/")[0], set()).add(entry.file)

    def files_found(folder: Path) -> int:
        with suppress(OSError):
            names = (name for part in os.listdir(folder) for name in by_first_part.get(part, ()))
            return sum(os.path.exists(folder / name) for name in names)
        return 0

    preferred = [folder for folder in likely if folder in candidates]
    return max([*preferred, *sorted(candidates)], key=files_found, default=likely[-1])


def _without_source(entry: Entry) -> Entry:
    return replace(entry, source="")


def _without_code(entry: Entry) -> Entry:
    """A generator may respell a statement that the message quotes. A quoted name must stay."""
    parts = entry.message.split("`")
    parts[1::2] = (each if _NAME.fullmatch(each) else "" for each in parts[1::2])
    return replace(entry, message="`".join(parts), source="")


# What two entries must share to match. The closest pairs are made first.
_LIKENESSES: tuple[Callable[[Entry], Entry], ...] = (
    lambda entry: entry,
    _without_source,
    _without_code,
)


def _take(available: Counter[Entry], key: Entry) -> bool:
    available[key] -= 1
    return available[key] >= 0


class Baseline:
    def __init__(self, path: Path, files: Collection[Path], project_root: Path) -> None:
        self._entries = _read(path)
        self.root = _root(self._entries, files, [absolute(path).parent, project_root])

    def compare(self, diagnostics: Sequence[Diagnostic]) -> Comparison:
        """Each entry excuses one finding or item, so one more of the same is new."""
        open_entries = [_entries(each, self.root) for each in diagnostics]
        unmatched = self._entries
        for likeness in _LIKENESSES:
            available = Counter(map(likeness, unmatched))
            open_entries = [
                [entry for entry in listed if not _take(available, likeness(entry))]
                for listed in open_entries
            ]
            unmatched = [entry for entry in unmatched if _take(available, likeness(entry))]
        new = [
            _stressing([entry.item for entry in remaining], diagnostic)
            for diagnostic, remaining in zip(diagnostics, open_entries, strict=True)
            if remaining or diagnostic.is_unparsable
        ]
        return Comparison(new, len(diagnostics) - len(new), unmatched)


def _stressing(new_items: list[str], diagnostic: Diagnostic) -> Diagnostic:
    if len(new_items) >= len(diagnostic.items):
        return diagnostic
    listed = ", ".join(f"`{item}`" for item in new_items)
    return replace(diagnostic, message=f"{diagnostic.message} (not in the baseline: {listed})")
