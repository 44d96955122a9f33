from collections.abc import Iterator
from typing import NamedTuple

from cylint.findings import Finding, Span
from cylint.rules.registry import rule
from cylint.syntax.source import SourceFile


class IdleSuppression(NamedTuple):
    """Only the engine knows of these, once every other rule has run."""

    directive: Span
    complaint: str


@rule("GEN901")
def unused_suppression(idle: IdleSuppression, source: SourceFile) -> Iterator[Finding]:
    """A `# cylint: ignore` comment silences nothing, or names a rule that does not exist.

    The code that it excused has been fixed or has moved. Left in place, the comment hides the
    next real finding on that line.

    Bad:
        size = 8  # cylint: ignore[OWN999] the caller frees it

    Good:
        size = 8

    Not reported:
        A suppression of a rule that this run did not select, and `# no-cython-lint`. There is no
        fix, since a finding can depend on a C header that only another machine has.
    """
    yield Finding(idle.directive, idle.complaint, help="remove the suppression, or correct it")
