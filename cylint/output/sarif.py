"""SARIF 2.1.0, as GitHub code scanning and editors read it."""

import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from cylint import __version__
from cylint.engine.diagnostics import Diagnostic, Place, Problem
from cylint.engine.run import Report
from cylint.engine.selection import rules_matching
from cylint.output.rule_pages import page
from cylint.output.text import display_path, fingerprints

Json = dict[str, object]
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LINK = re.compile(r"\[([^\[\]]*)\](?=\()")


def _message(text: str) -> Json:
    """Even in plain text, `[text](target)` is a link and `{0}` a placeholder."""
    return {"text": _LINK.sub(r"\\[\1\\]", text).replace("{", "{{").replace("}", "}}")}


def _artifact(path: Path) -> Json:
    name = display_path(path, os.environ.get("GITHUB_WORKSPACE"))
    return {"uri": path.as_uri() if os.path.isabs(name) else quote(os.fsencode(name))}


def _region(place: Place) -> Json:
    start = {"startLine": place.row, "startColumn": place.column}
    return {**start, "endLine": place.end_row, "endColumn": place.end_column}


def _location(place: Place) -> Json:
    return {
        "physicalLocation": {"artifactLocation": _artifact(place.path), "region": _region(place)}
    }


def _fixes(diagnostic: Diagnostic) -> list[Json]:
    if not (fix := diagnostic.fix):
        return []
    changes: dict[Path, list[Json]] = {}
    for edit, place in zip(fix.edits, diagnostic.edit_places, strict=True):
        replacement: Json = {
            "deletedRegion": _region(place),
            "insertedContent": {"text": edit.text},
        }
        changes.setdefault(place.path, []).append(replacement)
    return [
        {
            "description": _message(fix.message),
            "artifactChanges": [
                {"artifactLocation": _artifact(path), "replacements": replacements}
                for path, replacements in changes.items()
            ],
            "properties": {"applicability": "safe" if fix.safe else "unsafe"},
        }
    ]


def _result(diagnostic: Diagnostic, rule_index: int, fingerprint: str) -> Json:
    return {
        "ruleId": diagnostic.code,
        "ruleIndex": rule_index,
        "level": "error",
        "message": _message(diagnostic.message),
        "locations": [_location(diagnostic.place)],
        "relatedLocations": [
            {"id": index, **_location(note.place), "message": _message(note.message)}
            for index, note in enumerate(diagnostic.related)
        ],
        "partialFingerprints": {"cylint/v1": fingerprint},
        "fixes": _fixes(diagnostic),
    }


def _rule(code: str) -> Json:
    (rule,) = rules_matching(code)
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.explanation, "markdown": page(rule)},
    }


def _notification(problem: Problem, level: str) -> Json:
    location = {"physicalLocation": {"artifactLocation": _artifact(problem.path)}}
    return {"level": level, "message": _message(problem.message), "locations": [location]}


def render(report: Report) -> str:
    codes = sorted({each.code for each in report.diagnostics})
    identified = zip(report.diagnostics, fingerprints(report.diagnostics), strict=True)
    notifications = [_notification(each, "error") for each in report.errors]
    notifications += [_notification(each, "warning") for each in report.notices]
    run = {
        "tool": {
            "driver": {"name": "cylint", "version": __version__, "rules": list(map(_rule, codes))}
        },
        "invocations": [
            {"executionSuccessful": not report.errors, "toolExecutionNotifications": notifications}
        ],
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, codes.index(each.code), mark) for each, mark in identified],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"
