from collections.abc import Iterator

from cylint.docstrings.faults import InvalidMarkup
from cylint.findings import Finding
from cylint.rules.context import Context
from cylint.rules.registry import rule
from cylint.rules.rst.docstrings import in_plain_words, report


@rule("RST014")
def invalid_markup(fault: InvalidMarkup, ctx: Context) -> Iterator[Finding]:
    """A docstring has a fault that no other rule of this family names.

    These are Sphinx's rarer warnings, such as a link target defined twice, a footnote that nothing
    cites, or text with two roles. A Markdown code fence is reported once, for all the warnings
    that its content causes.

    Bad:
        def drain(int tank):
            '''Empty a tank, as in the manual_.

            .. _manual: https://example.org/1
            .. _manual: https://example.org/2
            '''

    Good:
        def drain(int tank):
            '''Empty a tank, as in the manual_.

            .. _manual: https://example.org/2
            '''

    Not reported:
        Footnotes in a `References` section, which numpydoc cites by itself, unless the setting
        `docstrings.style` names a napoleon style.
    """
    yield report(fault, ctx, in_plain_words(fault.subject))
