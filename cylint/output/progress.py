"""A progress bar, on a terminal and only once a run has proved long."""

import sys
import time

import click

from cylint.engine.linter import Outcomes

QUIET_SECONDS = 1.0
_ERASE_LINE = "\r\x1b[K\x1b[?25h"


def show_progress(outcomes: Outcomes, total: int) -> Outcomes:
    started = time.monotonic()
    for done, outcome in enumerate(outcomes, 1):
        yield outcome
        if done < total and time.monotonic() - started > QUIET_SECONDS and sys.stderr.isatty():
            break
    else:
        return
    bar = click.progressbar(
        length=total, label="Checking", show_pos=True, show_eta=False, file=sys.stderr
    )
    try:
        bar.update(done)
        for outcome in outcomes:
            bar.update(1)
            yield outcome
    finally:
        click.echo(_ERASE_LINE, nl=False, err=True)
