"""The last lines of a run."""

from collections.abc import Iterator

from cylint.engine.run import Report, Request
from cylint.output.concise import FIXABLE
from cylint.output.text import counted, printable


def baseline_lines(report: Report, request: Request) -> Iterator[str]:
    known = counted(report.baselined, "finding")
    if request.write_baseline:
        target = printable(str(request.write_baseline))
        yield f"Did not write {target}." if report.errors else f"Wrote {known} to {target}."
    elif report.baselined or report.stale:
        stale = counted(report.stale, "stale entry", "stale entries")
        advice = " (--write-baseline drops them)" if report.stale else ""
        yield f"Baseline: {counted(report.baselined, 'known finding')}, {stale}{advice}."


def _fix_hints(report: Report, request: Request) -> Iterator[str]:
    fixes = [each.fix for each in report.diagnostics if each.fix]
    safe = sum(fix.safe for fix in fixes)
    if safe and request.fixes == "report":
        yield f"{FIXABLE}{safe} fixable with --fix."
    if (unsafe := len(fixes) - safe) and not (request.unsafe_fixes and request.fixes != "report"):
        yield f"{unsafe}{' more' if safe else ''} fixable with --fix --unsafe-fixes."


def summary_lines(report: Report, request: Request) -> Iterator[str]:
    left = len(report.diagnostics)
    if request.fixes == "preview":
        remaining = f"; {left} would remain" if left else ""
        yield f"Would fix {counted(report.fixed, 'finding')}{remaining}."
    elif report.fixed:
        found = counted(left + report.fixed, "finding")
        yield f"Found {found} ({report.fixed} fixed, {left} remaining)."
    elif left:
        files = {each.place.path for each in report.diagnostics}
        yield f"Found {counted(left, 'finding')} in {counted(len(files), 'file')}."
    elif report.notices:
        yield f"No findings, but {counted(len(report.notices), 'template')} not fully checked."
    elif report.files and not report.errors and not request.write_baseline:
        yield "All checks passed!"
    yield from _fix_hints(report, request)
