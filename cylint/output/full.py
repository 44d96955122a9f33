"""Findings with their source. Many of one shape, as a generator makes them, are shown once."""

import re
import textwrap
import unicodedata
from collections.abc import Hashable, Iterator
from itertools import groupby

from click import style

from cylint.engine.diagnostics import Diagnostic, Place
from cylint.engine.run import Report
from cylint.output.concise import headline
from cylint.output.text import display_path, display_place, printable

SMALLEST_GROUP = 4
_SPELLED_OUT = 10
_WIDTH = 100
_QUOTED = re.compile(r"`[^`]*`|\d+")
_NAME = re.compile(r"\w+(?:\.\w+|\[\w*\])*")


def _shape(diagnostic: Diagnostic) -> Hashable:
    """What is left of a finding without its names."""
    is_prose = diagnostic.code.startswith("RST")  # where the rest of the line says nothing
    line = "" if is_prose else _NAME.sub("x", diagnostic.place.excerpt.strip())
    has_safe_fix = diagnostic.fix and diagnostic.fix.safe
    return (
        diagnostic.code,
        _QUOTED.sub("", diagnostic.message),
        line,
        diagnostic.items,
        has_safe_fix,
    )


def _groups(diagnostics: list[Diagnostic]) -> list[list[Diagnostic]]:
    shapes: dict[Hashable, list[Diagnostic]] = {}
    for each in diagnostics:
        shapes.setdefault(_shape(each), []).append(each)
    groups = [group for group in shapes.values() if len(group) >= SMALLEST_GROUP]
    singles = [[each] for group in shapes.values() if len(group) < SMALLEST_GROUP for each in group]
    return sorted(groups + singles, key=lambda group: group[0].sort_key)


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    spacing = (each for each in _shown(text) if not unicodedata.combining(each))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in spacing)


def _gutter(label: object, width: int) -> str:
    return style(f"{label:>{width}} |", fg="blue", bold=True)


def _excerpt(place: Place, label: str, is_primary: bool, width: int) -> Iterator[str]:
    start = place.column - place.excerpt_column
    end = place.end_column - place.excerpt_column if place.end_row == place.row else None
    marks = ("^" if is_primary else "-") * max(_width(place.excerpt[start:end].rstrip()), 1)
    underline = style(f"{marks} {label}".rstrip(), fg="red" if is_primary else "blue", bold=True)
    yield f"{_gutter(place.row, width)} {_shown(place.excerpt)}".rstrip()
    yield f"{_gutter('', width)} {' ' * _width(place.excerpt[:start])}{underline}"


def _story(diagnostic: Diagnostic, width: int) -> Iterator[str]:
    """The steps in the finding's own file in reading order, then those in other files."""
    home = diagnostic.place.path
    steps = [(note.place, printable(note.message), False) for note in diagnostic.related]
    steps += [(diagnostic.place, diagnostic.name, True)] * bool(diagnostic.place.excerpt)
    previous = None
    for place, label, is_primary in sorted(steps, key=lambda step: (step[0].path != home, step[0])):
        is_elsewhere = place.path != (previous.path if previous else home)
        if is_elsewhere:
            yield f"{' ' * width}{style('::', fg='blue', bold=True)} {display_place(place)}"
        elif previous and place.row > previous.row + 1:
            yield style(f"{'...':>{width + 2}}", fg="blue", bold=True)
        line, underline = _excerpt(place, label, is_primary, width)
        if (
            is_elsewhere
            or not previous
            or (previous.row, previous.excerpt) != (place.row, place.excerpt)
        ):
            yield line
        yield underline
        previous = place


def _other_places(others: list[Diagnostic], margin: str) -> Iterator[str]:
    """A few are spelled out, for clicking on; many are only rows."""
    if len(others) <= _SPELLED_OUT:
        yield from (margin + display_place(each.place) for each in others)
        return
    for path, in_file in groupby(others, key=lambda each: each.place.path):
        rows = ", ".join(str(each.place.row) for each in in_file)
        text = f"{printable(display_path(path))}:{rows}"
        yield from textwrap.wrap(
            text,
            _WIDTH,
            initial_indent=margin,
            subsequent_indent=margin + "  ",
            break_long_words=False,
            break_on_hyphens=False,
        )


def _lines(first: Diagnostic, others: list[Diagnostic]) -> Iterator[str]:
    width = len(str(max(place.row for place in (first.place, *(n.place for n in first.related)))))

    def remark(label: str, text: str) -> str:
        return f"{' ' * width} {style(f'= {label}:', fg='cyan', bold=True)} {printable(text)}"

    yield headline(first)
    yield from _story(first, width)
    if first.help:
        yield remark("help", first.help)
    if first.fix:
        yield remark("fix" if first.fix.safe else "unsafe fix", first.fix.message)
    if others:
        yield remark("note", f"{len(others) + 1} findings have this shape; the others are at")
        yield from _other_places(others, " " * (width + 3))
    yield ""


def render(report: Report) -> str:
    groups = _groups(report.diagnostics)
    return "".join(f"{line}\n" for first, *others in groups for line in _lines(first, others))
