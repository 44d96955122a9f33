"""Sphinx's own napoleon, with its default settings and without the rest of Sphinx."""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace

import sphinx

from cylint.docstrings.autodoc import Kind
from cylint.docstrings.options import Style
from cylint.docstrings.sections import PASSES


class _Config(SimpleNamespace):
    def __getattr__(self, name: str) -> None:
        """Every setting that is not given is off."""


_CONFIG = _Config(napoleon_use_param=True, napoleon_use_rtype=True, napoleon_use_keyword=True)


@cache
def _napoleon() -> ModuleType:
    # An ordinary import would run the package's `__init__`, which loads the whole application.
    spec = PathFinder.find_spec("docstring", [str(Path(sphinx.package_dir, "ext", "napoleon"))])
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def rewrite(lines: list[str], kind: Kind, style: Style) -> list[str]:
    for dialect in PASSES[style]:
        converter = getattr(_napoleon(), f"{dialect.__name__}Docstring")
        lines = converter(lines, _CONFIG, what=kind, name="owner").lines()
    return lines
