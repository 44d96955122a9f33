from collections.abc import Iterator

from cylint.docstrings.faults import MalformedTable
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import in_plain_words, report


@rule("RST013")
def malformed_table(fault: MalformedTable, ctx: Context) -> Iterator[Finding]:
    """A table's text does not fit its borders.

    Sphinx reports an error, and leaves the table out of the page.

    Bad:
        def drain(int tank):
            '''Empty a tank.

            ====  =====
            north   3
            west    4
            ====  =====
            '''

    Good:
        def drain(int tank):
            '''Empty a tank.

            =====  =====
            north  3
            west   4
            =====  =====
            '''

    Not reported:
        Text that overflows the last column of a simple table, which docutils allows.
    """
    yield report(fault, ctx, in_plain_words(fault.subject))
