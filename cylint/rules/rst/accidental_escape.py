from collections.abc import Iterator

from cylint.docstrings.faults import AccidentalEscape
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import report

_NAMES = {"\n": "a line break", "\r": "a carriage return", "\t": "a tab"}


@rule("RST001")
def accidental_escape(fault: AccidentalEscape, ctx: Context) -> Iterator[Finding]:
    r"""A backslash in a docstring that is not raw becomes a control character.

    `\note` is a line break followed by "ote", and `\theta` a tab followed by "heta". The
    line break also keeps autodoc from removing the indentation, so Sphinx blames the sections
    below. The other rules read the docstring as if the backslash were doubled.

    Bad:
        def drain(int tank):
            '''Empty a tank at the rate :math:`\theta`.'''

    Good:
        def drain(int tank):
            '''Empty a tank at the rate :math:`\\theta`.'''

    Not reported:
        Raw strings; `\n` and `\t` that lay out the text; escapes of visible characters, such as
        `\u00e9`; a backslash that Python keeps, as in `\*`.

    Fix:
        Doubles the backslash. Unsafe, since the rendered words change.
    """
    character = _NAMES.get(fault.suggestion, "a control character")
    yield report(
        fault,
        ctx,
        f"`{fault.subject}` puts {character} into the docstring",
        help="double the backslash, or make the string raw",
    )
