"""How the messages of this family list members."""

from collections.abc import Sequence

from cylint.semantic.headers.layouts import MemberPath

_MOST_LISTED = 12


def dotted(paths: Sequence[MemberPath]) -> tuple[str, ...]:
    return tuple(".".join(path) for path in paths)


def listed(names: Sequence[str]) -> str:
    quoted = [f"`{name}`" for name in names[:_MOST_LISTED]]
    if len(names) > _MOST_LISTED:
        quoted.append(f"{len(names) - _MOST_LISTED} more")
    return " and ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))
