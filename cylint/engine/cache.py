"""Results kept between runs: one small file for each source file and settings."""

import os
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from msgspec import msgpack

from cylint.engine.contents import UNSTEADY, digest
from cylint.engine.diagnostics import Result
from cylint.engine.jobs import Job

_LIBRARIES = ("cython", "docutils", "pycodestyle", "sphinx", "tree_sitter")
_ENVIRONMENT = ("CUDA_HOME", "CUDA_PATH")
_MARKERS = {".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"}
_SUFFIX = ".result"
_KEPT_SECONDS = 30 * 24 * 3600
_CHECKSUM_SIZE = len(digest(b""))

_encode = msgpack.Encoder(enc_hook=os.fsencode).encode


def _decode_path(_: type, value: bytes) -> Path:
    return Path(os.fsdecode(value))


@cache
def _tool_digest() -> bytes:
    """Changes with cylint's own source, with the libraries' versions and with the environment."""
    sources = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(Path(__file__).parents[1])
        for name in names
        if not name.endswith(".pyc")
    )
    # The names of the metadata folders give the versions at a tenth of importlib.metadata's cost.
    specs = filter(None, map(find_spec, ("Cython", "docutils", "sphinx", "tree_sitter")))
    sites = {Path(spec.origin).parents[1] for spec in specs if spec.origin}
    installed = [name for site in sites for name in os.listdir(site)]
    versions = sorted(name for name in installed if name.lower().startswith(_LIBRARIES))
    context = (
        sys.version,
        versions,
        [os.environ.get(name) for name in _ENVIRONMENT],
        [entry for entry in sys.path if entry.endswith("-packages")],
    )
    return digest(_encode([ascii(context), [Path(source).read_bytes() for source in sources]]))


class Cache:
    """Any failure to read or write it is a miss."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._decode = msgpack.Decoder(Result, dec_hook=_decode_path).decode
        self._is_prepared = False

    def _entry(self, job: Job) -> Path:
        return self._folder / (digest(_tool_digest() + _encode(job)).hex() + _SUFFIX)

    def load(self, job: Job) -> Result | None:
        """The last result stored. It is still right if its inputs have not changed."""
        with suppress(OSError, ValueError, TypeError):
            entry = self._entry(job)
            data = entry.read_bytes()
            checksum, payload = data[:_CHECKSUM_SIZE], data[_CHECKSUM_SIZE:]
            if checksum == digest(entry.name.encode() + payload):
                return self._decode(payload)
        return None

    def _prepare(self) -> None:
        self._is_prepared = True
        with suppress(FileExistsError):
            self._folder.mkdir(parents=True)
            for name, text in _MARKERS.items():
                (self._folder / name).write_text(text)
        for entry in self._folder.glob(f"*{_SUFFIX}*"):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                entry.unlink()

    def store(self, job: Job, result: Result) -> None:
        if result.errors or UNSTEADY in result.inputs.values():
            return
        with suppress(OSError, ValueError):
            if not self._is_prepared:
                self._prepare()
            entry, payload = self._entry(job), _encode(result)
            temporary = entry.with_name(f"{entry.name}.{os.urandom(6).hex()}")
            temporary.write_bytes(digest(entry.name.encode() + payload) + payload)
            temporary.replace(entry)
