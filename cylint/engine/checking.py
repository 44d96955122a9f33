"""Run the rules on one file after another, in this process."""

import gc
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from cylint.engine.contents import Overlay
from cylint.engine.diagnostics import Problem, Result, locate
from cylint.engine.errors import describe
from cylint.engine.jobs import Job
from cylint.engine.selection import ALWAYS_ON, selected_rules
from cylint.engine.suppressions import Silencer
from cylint.findings import Finding
from cylint.rules.checker import check_file
from cylint.rules.registry import Rule
from cylint.semantic.project import Project
from cylint.syntax.source import TEMPLATE_SUFFIXES, SourceError, SourceFile, read

# What is known of a source takes about 25 times its size. Past this, a process starts afresh.
MAX_KEPT_TEXT = 12_000_000


def _sparing_templates(finding: Finding) -> Finding:
    """Only a template's own findings know where its tags are."""
    edited = {edit.span.path for edit in finding.fix.edits} if finding.fix else set()
    if any(path.suffix in TEMPLATE_SUFFIXES for path in edited - {finding.span.path}):
        return replace(finding, fix=None)
    return finding


class Checker:
    def __init__(self, overlay: Overlay) -> None:
        if overlay:
            gc.collect()  # the trees of the last round of fixes
        self._overlay = overlay
        self._host: Path | None = None
        self._projects: dict[tuple[Path, ...], Project] = {}
        self._sources: dict[Path, SourceFile] = {}

    def _project(self, include_dirs: tuple[Path, ...]) -> Project:
        if include_dirs not in self._projects:
            self._projects[include_dirs] = Project(include_dirs, self._overlay)
        return self._projects[include_dirs]

    def _source(self, path: Path) -> SourceFile:
        """The text as written: a template with its tags. Empty if it cannot be decoded."""
        if path not in self._sources:
            data = read(path, self._overlay)
            try:
                self._sources[path] = SourceFile.decode(path, data)
            except SourceError:
                self._sources[path] = SourceFile(path, "")
        return self._sources[path]

    def _check(self, job: Job, rules: Sequence[Rule]) -> Result:
        project, path = self._project(job.settings.include_dirs), job.path
        notices: list[str] = []
        if path.suffix in TEMPLATE_SUFFIXES:
            from cylint.engine.template_checking import TemplateCheck

            template = TemplateCheck(project, path, rules, job.settings.options)
            checked, consulted, notices = template.checked, template.consulted, template.notices
        else:
            checked = check_file(project, path, rules, job.settings.options)
            consulted = project.consulted(path)
        silencer = Silencer(self._source(path), rules)
        findings = silencer.filter(checked.findings)
        is_unparsable = any(each.code.startswith(ALWAYS_ON) for each in findings)
        if not (checked.crashes or notices or is_unparsable):
            findings += silencer.unused()
        names = {rule.code: rule.name for rule in rules}
        return Result(
            [locate(_sparing_templates(each), names[each.code], self._source) for each in findings],
            [Problem(path, f"internal error: {crash}") for crash in checked.crashes],
            [Problem(path, notice) for notice in notices],
            dict.fromkeys(map(str, {path, *consulted, *self._sources}), b""),
        )

    def _stay_small(self, job: Job) -> None:
        """Automatic collection is off: it would go through the growing trees again and again."""
        is_next_module, self._host = job.host != self._host, job.host
        if is_next_module and sum(each.size for each in self._projects.values()) > MAX_KEPT_TEXT:
            self._projects.clear()
            gc.collect()

    def check(self, job: Job) -> Result:
        self._stay_small(job)
        try:
            return self._check(job, selected_rules(job.choices))
        except Exception as error:
            return Result(errors=[Problem(job.path, describe(error))])
        finally:
            self._sources.clear()
