"""GitHub Actions workflow commands, which show as annotations."""

import os

from cylint.engine.diagnostics import Diagnostic
from cylint.engine.run import Report
from cylint.output.text import display_path, display_place, with_context

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def _command(diagnostic: Diagnostic) -> str:
    place = diagnostic.place
    properties: dict[str, object] = {
        "title": f"cylint ({diagnostic.code})",
        "file": display_path(place.path, os.environ.get("GITHUB_WORKSPACE")),
        "line": place.row,
        "endLine": place.end_row,
    }
    if place.row == place.end_row:  # GitHub takes columns only within one line
        properties |= {"col": place.column, "endColumn": place.end_column}
    listed = ",".join(
        f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items()
    )
    # The log shows only the message, so it repeats the place.
    message = f"{display_place(place)}: {diagnostic.code} " + "\n".join(with_context(diagnostic))
    return f"::error {listed}::{message.translate(_IN_MESSAGE)}\n"


def render(report: Report) -> str:
    return "".join(map(_command, report.diagnostics))
