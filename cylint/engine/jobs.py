"""The unit of work, and how work is dealt out."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from cylint.engine.selection import Choice
from cylint.engine.settings import Settings


class Job(Struct, frozen=True):
    """All that decides a file's result, apart from the contents of files."""

    path: Path
    # The file whose `include` chain holds this one.
    host: Path
    settings: Settings
    choices: tuple[Choice, ...]


def size_of(jobs: Iterable[Job]) -> int:
    return sum(os.path.getsize(job.path) for job in jobs if os.path.isfile(job.path))


def batches(jobs: Iterable[Job]) -> list[list[Job]]:
    """Files of one module go together, since they share parse trees; the biggest module first."""
    modules: dict[tuple[Path, str], list[Job]] = {}
    for job in jobs:
        modules.setdefault((job.host.parent, job.host.name.partition(".")[0]), []).append(job)
    return sorted(modules.values(), key=size_of, reverse=True)
