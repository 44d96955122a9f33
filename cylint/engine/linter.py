"""Results for a set of files: reused where nothing has changed, computed otherwise."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from cylint.engine.cache import Cache
from cylint.engine.configuration import Configuration
from cylint.engine.contents import Digests, Overlay
from cylint.engine.diagnostics import Result
from cylint.engine.jobs import Job
from cylint.semantic.includers import Includers

# Less source than this is checked sooner than a worker starts.
BYTES_PER_WORKER = 100_000

Outcomes = Iterator[tuple[Job, Result]]
# Passes outcomes through while it shows how many of the given number have come.
Progress = Callable[[Outcomes, int], Outcomes]


class Linter:
    def __init__(
        self, configuration: Configuration, cache: Cache | None, workers: int, progress: Progress
    ) -> None:
        self._configuration = configuration
        self._cache = cache
        self._workers = workers
        self._progress = progress
        self._digests = Digests()
        self._latest: dict[Path, tuple[Job, Result]] = {}

    def _reusable(self, job: Job) -> Result | None:
        earlier_job, result = self._latest.get(job.path, (None, None))
        if earlier_job != job:
            result = self._cache.load(job) if self._cache else None
        return result if result and self._digests.match(result.inputs) else None

    def _compute(self, jobs: list[Job], overlay: Overlay) -> Outcomes:
        from cylint.engine.checking import Checker
        from cylint.engine.scheduling import batches, size_of

        count = max(min(self._workers, size_of(jobs) // BYTES_PER_WORKER), 1)
        work = batches(jobs, count)
        if min(count, len(work)) > 1:
            from cylint.engine.workers import check_in_workers

            return check_in_workers(work, overlay, min(count, len(work)))
        checker = Checker(overlay)
        return ((job, checker.check(job)) for batch in work for job in batch.jobs)

    def lint(self, paths: Iterable[Path], overlay: Overlay) -> dict[Path, Result]:
        self._digests.use(overlay)
        includers = Includers(overlay)
        pending = []
        for path in (paths := list(paths)):
            settings = self._configuration.governing(path)
            job = Job(path, includers.host_of(path), settings, settings.choices_for(path))
            if result := self._reusable(job):
                self._latest[path] = job, result
            else:
                pending.append(job)
        for settings in {job.settings.origin: job.settings for job in pending}.values():
            settings.check_selectors()
        if pending:
            for job, result in self._progress(self._compute(pending, overlay), len(pending)):
                result.inputs = {path: self._digests.of(path) for path in result.inputs}
                self._latest[job.path] = job, result
                if self._cache:
                    self._cache.store(job, result)
        return {path: self._latest[path][1] for path in paths}
