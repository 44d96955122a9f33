"""A GitLab Code Quality report."""

import json
import os

from cylint.engine.run import Report
from cylint.output.text import display_path, fingerprints

_SEVERITY = {"SYN": "blocker", "RST": "minor", "GEN": "minor"}


def render(report: Report) -> str:
    root = os.environ.get("CI_PROJECT_DIR")
    identified = zip(report.diagnostics, fingerprints(report.diagnostics, root), strict=True)
    issues = [
        {
            "check_name": each.code,
            "description": f"{each.code}: {each.message}",
            "severity": _SEVERITY.get(each.code[:3], "major"),
            "fingerprint": fingerprint,
            "location": {
                "path": display_path(each.place.path, root),
                "lines": {"begin": each.place.row, "end": each.place.end_row},
            },
        }
        for each, fingerprint in identified
    ]
    return json.dumps(issues, indent=2) + "\n"
