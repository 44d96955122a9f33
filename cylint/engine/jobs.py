"""The unit of work."""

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
