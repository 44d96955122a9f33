"""Replace files so that a full disk or a kill leaves each one whole."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path


def _stage(target: Path, data: bytes, cleanup: ExitStack) -> Path:
    """A finished copy beside the target, with its permissions and, if we may, its owner."""
    staged = target.with_name(f".cylint-{os.urandom(6).hex()}.tmp")
    exists = target.exists()
    if exists and not os.access(target, os.W_OK):
        raise PermissionError(f"{target.name} is read-only")
    with open(staged, "xb") as file:
        cleanup.callback(staged.unlink, missing_ok=True)
        if exists:
            with suppress(OSError, AttributeError):
                os.chown(staged, target.stat().st_uid, target.stat().st_gid)
            shutil.copymode(target, staged)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return staged


def write_file(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        path.write_bytes(data)
        return
    with ExitStack() as cleanup:
        target = Path(os.path.realpath(path))
        _stage(target, data, cleanup).replace(target)


def rewrite_together(changes: Mapping[Path, tuple[bytes, bytes]]) -> None:
    """Take each file from its old bytes to its new ones, or raise OSError and change none."""
    targets = {Path(os.path.realpath(path)): change for path, change in changes.items()}
    with ExitStack() as cleanup, ExitStack() as undo:
        staged = {target: _stage(target, new, cleanup) for target, (_, new) in targets.items()}
        # Staged beforehand, so that undoing needs no free space.
        backups = {each: _stage(each, targets[each][0], cleanup) for each in list(targets)[:-1]}
        for target, (old, _) in targets.items():
            if target.read_bytes() != old:
                raise OSError(f"{target.name} changed while it was being checked")
        for target in targets:
            if target in backups:
                undo.callback(backups[target].replace, target)
            staged[target].replace(target)
        undo.pop_all()
