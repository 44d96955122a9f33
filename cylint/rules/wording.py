"""Pieces of messages that several rules share."""

from collections.abc import Sequence

_MOST_NAMES = 12


def listing(names: Sequence[str]) -> str:
    """`a`, `b` and `c`. A long list is cut short: the finding's items hold it all."""
    quoted = [f"`{each}`" for each in names[:_MOST_NAMES]]
    if len(names) > _MOST_NAMES:
        quoted.append(f"{len(names) - _MOST_NAMES} more")
    return " and ".join(filter(None, (", ".join(quoted[:-1]), quoted[-1])))
