"""What autodoc does to a docstring before any extension sees it."""

import re
from typing import Literal

from msgspec import Struct

Kind = Literal["module", "class", "function", "attribute"]

_SIGNATURE_START = re.compile(r"(?:[\w.]++::)?(?:\w*+\.)*+(\w++)\s*+(?:\[[^()]*\])?(?=\(|$)")
_SIGNATURE_END = re.compile(r"^$|\)$|\)\s*+->")


class Owner(Struct, frozen=True):
    """The object that a docstring documents."""

    kind: Kind
    # The names under which a first line counts as the object's signature.
    names: frozenset[str] = frozenset()


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def margin_of(lines: list[str]) -> int:
    return min([len(line) - len(line.lstrip()) for line in lines if line], default=0)


def dedent(lines: list[str]) -> list[str]:
    margin = margin_of(lines)
    return [line[margin:] for line in lines] if margin else lines


def prepare(value: str, owner: Owner) -> tuple[list[str], int]:
    """The dedented lines without signatures, and how many lines were dropped from the top."""
    written = [line.rstrip() for line in value.expandtabs().splitlines()]
    lines = _trim(written)
    signatures = next((n for n, line in enumerate(lines) if not _is_signature(line, owner)), None)
    if signatures != 0:
        lines = _trim(lines[signatures:]) if signatures else []
    return [*lines, ""], len(written) - len(lines)


def _trim(lines: list[str]) -> list[str]:
    lines = [line.lstrip() for line in lines[:1]] + dedent(lines[1:])
    return lines[next((n for n, line in enumerate(lines) if line), len(lines)) :]


def _is_signature(line: str, owner: Owner) -> bool:
    line = line.rstrip("\\").rstrip()
    match = _SIGNATURE_START.match(line)
    return bool(match and match[1] in owner.names and _SIGNATURE_END.search(line[match.end() :]))
