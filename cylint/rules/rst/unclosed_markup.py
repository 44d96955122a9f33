from collections.abc import Iterator

from cylint.docstrings.faults import UnclosedMarkup
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import report

_OPENERS = {
    "**": ("`**`", "bold text"),
    "|": ("`|`", "a substitution"),
    "`": ("a backtick", "markup"),
    "``": ("a double backtick", "code"),
    "```": ("a triple backtick", "code"),
    "_`": ("an underscore with a backtick", "a link target"),
}


@rule("RST003")
def unclosed_markup(fault: UnclosedMarkup, ctx: Context) -> Iterator[Finding]:
    """An asterisk, a backtick or a bar opens inline markup that never closes.

    In prose about C and Python, `*ptr`, `void **` and `**kwargs` start emphasis. Sphinx warns, and
    renders the character as a link to its own error.

    Bad:
        def drain(int tank):
            '''Store the level in *out.'''

    Good:
        def drain(int tank):
            '''Store the level in ``*out``.'''

    Not reported:
        Code, literal blocks and doctests; `a * b` and `char*`; `*args` as the name in a parameter
        section; a signature on the first line.

    Fix:
        Escapes the character, which keeps the rendered text. Unsafe for a backtick, which more
        likely lacks its partner.
    """
    opener, markup = _OPENERS.get(fault.subject, (f"`{fault.subject}`", "emphasis"))
    yield report(
        fault,
        ctx,
        f"{opener} opens {markup} that is never closed",
        help="close it, escape it with a backslash, or put code in double backticks",
    )
