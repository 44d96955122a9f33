from collections.abc import Iterator

from cylint.docstrings.faults import UnknownDirective
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import report


@rule("RST010")
def unknown_directive(fault: UnknownDirective, ctx: Context) -> Iterator[Finding]:
    """A directive's name is misspelt.

    Sphinx reports an error, and leaves the whole block out of the page.

    Bad:
        def drain(int tank):
            '''Empty a tank.

            .. warnign:: This cannot be undone.
            '''

    Good:
        def drain(int tank):
            '''Empty a tank.

            .. warning:: This cannot be undone.
            '''

    Not reported:
        A name that is not close to a standard one, since the project may define it. Once the
        setting `docstrings.directives` lists the project's own, every other name is reported.

    Fix:
        Writes the nearest standard name. Unsafe, since it is a guess.
    """
    help = "if the project defines it, list it in the setting `docstrings.directives`"
    if fault.suggestion:
        help = f"write `{fault.suggestion}`, or, {help}"
    yield report(fault, ctx, f"unknown directive `{fault.subject}`", help)
