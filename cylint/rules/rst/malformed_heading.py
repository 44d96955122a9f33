from collections.abc import Iterator

from cylint.docstrings.faults import MalformedHeading
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import in_plain_words, report

_MESSAGES = {
    "Title underline too short.": "underline is shorter than its heading",
    "Unexpected section title.": "heading is inside an indented block, where none may be",
    "Unexpected section title or transition.": "line of punctuation is read as a misplaced heading",
    "Transition must be child of a section.": "a horizontal rule cannot stand here",
}


@rule("RST008")
def malformed_heading(fault: MalformedHeading, ctx: Context) -> Iterator[Finding]:
    """A heading has the wrong underline, or stands where none may.

    Sphinx warns, and drops a heading that is inside a list, a field or an indented block.

    Bad:
        def drain(int tank):
            '''Empty a tank.

            Safety rules
            ------
            Wear gloves.
            '''

    Good:
        def drain(int tank):
            '''Empty a tank.

            Safety rules
            ------------
            Wear gloves.
            '''

    Not reported:
        A short underline below a NumPy section title, which napoleon accepts.

    Fix:
        Lengthens a short underline.
    """
    yield report(fault, ctx, _MESSAGES.get(fault.subject) or in_plain_words(fault.subject))
