"""Run the rules on one file after another, in this process."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from cylint.engine.contents import Overlay, read
from cylint.engine.diagnostics import Problem, Result, locate
from cylint.engine.errors import describe
from cylint.engine.jobs import Job
from cylint.engine.selection import ALWAYS_ON, selected_rules
from cylint.engine.suppressions import Silencer
from cylint.rules.checker import check_file
from cylint.rules.registry import Rule
from cylint.semantic.project import Project
from cylint.syntax.source import SourceError, SourceFile


class Checker:
    def __init__(self, overlay: Overlay) -> None:
        self._overlay = overlay
        self._projects: dict[tuple[Path, ...], Project] = {}
        self._sources: dict[Path, SourceFile] = {}

    def _project(self, include_dirs: tuple[Path, ...]) -> Project:
        if include_dirs not in self._projects:
            self._projects[include_dirs] = Project(include_dirs, self._overlay)
        return self._projects[include_dirs]

    def _source(self, path: Path) -> SourceFile:
        """The text as written: a template with its tags, a C header in any encoding."""
        if path not in self._sources:
            data = read(path, self._overlay)
            try:
                self._sources[path] = SourceFile.decode(path, data)
            except SourceError:
                self._sources[path] = SourceFile(path, "")
        return self._sources[path]

    def _check(self, job: Job, rules: Sequence[Rule]) -> Result:
        project = self._project(job.settings.include_dirs)
        checked = check_file(project, job.path, rules, job.settings.options)
        names = {rule.code: rule.name for rule in rules}
        silencer = Silencer(self._source(job.path), rules)
        findings = silencer.filter(checked.findings)
        if not checked.crashes and not any(each.code.startswith(ALWAYS_ON) for each in findings):
            findings += silencer.unused()
        return Result(
            [locate(each, names[each.code], self._source) for each in findings],
            [Problem(job.path, crash) for crash in checked.crashes],
            inputs=dict.fromkeys(map(str, {job.path, *project.consulted(job.path)}), b""),
        )

    def check(self, job: Job) -> Result:
        try:
            return self._check(job, selected_rules(job.choices))
        except OSError as error:
            return Result(errors=[Problem(job.path, describe(error))])
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(frame.filename).name}:{frame.lineno}"
            return Result(errors=[Problem(job.path, f"internal error at {where}: {error!r}")])
        finally:
            self._sources.clear()
