from collections.abc import Iterator

from cylint.docstrings.faults import MalformedDirective
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import in_plain_words, report


@rule("RST011")
def malformed_directive(fault: MalformedDirective, ctx: Context) -> Iterator[Finding]:
    """A directive has the wrong arguments, options or content.

    Sphinx reports an error, and leaves the whole block out of the page. Most often the blank line
    before the content is missing, or the content is not indented.

    Bad:
        def drain(int tank):
            '''Empty a tank.

            .. code-block:: python
                drain(3)
            '''

    Good:
        def drain(int tank):
            '''Empty a tank.

            .. code-block:: python

                drain(3)
            '''

    Not reported:
        Directives of extensions and of the project, whose forms cylint does not know.

    Fix:
        Adds the blank line before the content.
    """
    yield report(fault, ctx, in_plain_words(fault.subject))
