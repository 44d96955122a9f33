"""Path patterns, all in the syntax of .gitignore."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@cache
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    """Raises ValueError for a malformed pattern."""
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)


def well_formed(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Git passes over a malformed pattern."""
    try:
        if patterns:
            _compiled(patterns)
    except ValueError:
        return tuple(each for each in patterns if len(patterns) > 1 and well_formed((each,)))
    return patterns


def verdict(patterns: tuple[str, ...], root: Path, path: Path, is_folder: bool) -> bool | None:
    """True if the path or a folder above it matches, False if `!` takes it back, else None."""
    if not patterns or path == root:
        return None
    relative = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
    return _compiled(patterns).check_file(relative + "/" * is_folder).include
