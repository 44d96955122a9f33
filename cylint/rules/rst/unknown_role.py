from collections.abc import Iterator

from cylint.docstrings.faults import UnknownRole
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import report


@rule("RST009")
def unknown_role(fault: UnknownRole, ctx: Context) -> Iterator[Finding]:
    """A role's name is misspelt.

    Sphinx reports an error, and shows the raw markup in place of a link.

    Bad:
        def drain(int tank):
            '''Undo :fucn:`fill`.'''

    Good:
        def drain(int tank):
            '''Undo :func:`fill`.'''

    Not reported:
        A name that is not close to a standard one, since the project may define it. Once the
        setting `docstrings.roles` lists the project's own, every other name is reported.

    Fix:
        Writes the nearest standard name. Unsafe, since it is a guess.
    """
    help = "if the project defines it, list it in the setting `docstrings.roles`"
    if fault.suggestion:
        help = f"write `{fault.suggestion}`, or, {help}"
    yield report(fault, ctx, f"unknown role `{fault.subject}`", help)
