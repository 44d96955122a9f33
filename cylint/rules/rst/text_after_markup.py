from collections.abc import Iterator

from cylint.docstrings.faults import TextAfterMarkup
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import report


@rule("RST002")
def text_after_markup(fault: TextAfterMarkup, ctx: Context) -> Iterator[Finding]:
    """A letter or a bracket directly follows the end of inline markup.

    Markup ends only before a space or punctuation. Here it stays open: Sphinx warns, and shows the
    backticks or asterisks where a link or code was meant.

    Bad:
        def drain(int tank):
            '''Empty the `tank`s.'''

    Good:
        def drain(int tank):
            '''Empty each `tank`.'''

    Not reported:
        Markup that a later backtick in the paragraph closes, of which Sphinx says nothing.

    Fix:
        Inserts a backslash and a space, which render as nothing. Unsafe, since the visible text
        changes once the markup works.
    """
    yield report(
        fault,
        ctx,
        f"`{fault.suggestion}` directly after the markup keeps it from closing",
        help="put a backslash and a space between them, or move the text inside the markup",
    )
