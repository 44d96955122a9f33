"""The unit of work, and how work is dealt out."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from cylint.engine.selection import Choice
from cylint.engine.settings import Settings

# Of one worker's share of the text.
BIG_PART = 0.1


class Job(Struct, frozen=True):
    """All that decides a file's result, apart from the contents of files."""

    path: Path
    # The file whose `include` chain holds this one.
    host: Path
    settings: Settings
    choices: tuple[Choice, ...]


def size_of(jobs: Iterable[Job]) -> int:
    return sum(os.path.getsize(job.path) for job in jobs if os.path.isfile(job.path))


def batches(jobs: list[Job], workers: int) -> list[list[Job]]:
    """Files of one module go together, since they share parse trees.

    Big modules come first, so that no worker is left with one at the end. The others stay in the
    order of their paths, since neighbours cimport the same files.
    """
    modules: dict[tuple[Path, str], list[Job]] = {}
    for job in jobs:
        modules.setdefault((job.host.parent, job.host.name.partition(".")[0]), []).append(job)
    share = size_of(jobs) / workers
    parts = (part for module in modules.values() for part in _split(module, share))
    return sorted(parts, key=lambda part: max(size_of(part), share * BIG_PART), reverse=True)


def _split(module: list[Job], share: float) -> list[list[Job]]:
    """A module that is well over one worker's share is worth parsing in several."""
    count = min(round(size_of(module) / share), len(module)) if share else 1
    if count < 2:
        return [module]
    by_size = sorted(module, key=lambda job: size_of([job]), reverse=True)
    return [by_size[start::count] for start in range(count)]
