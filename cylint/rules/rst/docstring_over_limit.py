from collections.abc import Iterator

from cylint.docstrings.faults import TooComplex
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import report


@rule("RST016")
def docstring_over_limit(fault: TooComplex, ctx: Context) -> Iterator[Finding]:
    """A docstring is past a limit, so its markup is not checked.

    docutils and napoleon can take minutes on extreme input. cylint does not give them a docstring
    with over 100,000 characters or 3,000 lines, a line that has over 10,000 characters or opens
    over 20 nested lists, or hundreds of brackets or commas to a line. It stops docutils after
    20,000 lines and pieces of markup.

    Bad:
        def drain(int tank):
            '''- - - - - - - - - - - - - - - - - - - - - Empty a tank.'''

    Good:
        def drain(int tank):
            '''- Empty a tank.'''

    Not reported:
        A docstring of any size that is plainly valid, since it never reaches docutils.
    """
    yield report(fault, ctx, f"docstring is not checked: {fault.subject}", help="split it up")
