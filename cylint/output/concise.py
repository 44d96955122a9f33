"""One line for each finding."""

from click import style

from cylint.engine.diagnostics import Diagnostic
from cylint.engine.run import Report
from cylint.output.text import display_place, printable

FIXABLE = f"[{style('*', fg='cyan')}] "


def headline(diagnostic: Diagnostic) -> str:
    place = style(display_place(diagnostic.place), bold=True)
    code = style(diagnostic.code, fg="red", bold=True)
    marker = FIXABLE if diagnostic.fix and diagnostic.fix.safe else ""
    return f"{place}: {code} {marker}{printable(diagnostic.message)}"


def render(report: Report) -> str:
    return "".join(f"{headline(each)}\n" for each in report.diagnostics)
