"""What a rule reports: plain frozen data."""

from pathlib import Path

from msgspec import Struct


class Span(Struct, frozen=True, order=True):
    """A half-open range of character offsets into `SourceFile.text`."""

    path: Path
    start: int
    end: int


class Edit(Struct, frozen=True):
    """Replace a span. New lines are written as LF; the fixer adapts them to the file."""

    span: Span
    text: str


class Fix(Struct, frozen=True):
    """Edits that apply together or not at all, possibly in several files."""

    message: str
    edits: tuple[Edit, ...]
    safe: bool


class Related(Struct, frozen=True):
    """Another step in a finding's story, such as "freed here"."""

    span: Span
    message: str


class Finding(Struct, frozen=True):
    """One problem. Messages quote source names in backticks and never hold line numbers."""

    span: Span
    message: str
    help: str = ""
    related: tuple[Related, ...] = ()
    fix: Fix | None = None
    # What the message lists, such as missing members: a baseline tracks each one apart.
    items: tuple[str, ...] = ()
    # The checker fills in the rule's code and the dotted name of the enclosing definition.
    code: str = ""
    scope: str = ""
