"""The fixes as a patch that `git apply` and `patch -p1` take."""

import io
import os
from collections.abc import Iterator
from difflib import diff_bytes, unified_diff

from cylint.engine.run import Report


def _label(side: bytes, name: bytes) -> bytes:
    """Git quotes a name with special characters, and ends one with spaces by a tab."""
    special = {byte for byte in name if byte < 32 or byte in b'"\\'}
    if special:
        return b'"%s"' % b"".join(b"\\%03o" % b if b in special else b"%c" % b for b in side + name)
    return side + name + b"\t" * (b" " in name)


def _lines(report: Report) -> Iterator[bytes]:
    for path, versions in report.changes.items():
        name = os.fsencode(os.path.relpath(os.path.realpath(path)).replace(os.sep, "/"))
        old, new = (io.BytesIO(data).readlines() for data in versions)  # splits at LF alone
        for line in diff_bytes(unified_diff, old, new, _label(b"a/", name), _label(b"b/", name)):
            yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def render(report: Report) -> bytes:
    return b"".join(_lines(report))
