"""Find the header behind an extern declaration, and the definition in it."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from cylint.semantic.headers.model import Definitions, Named
from cylint.semantic.headers.text import included_names
from cylint.semantic.project import Project
from cylint.semantic.scopes import Module
from cylint.semantic.symbols import Enum, Struct
from cylint.semantic.types import BASIC_TYPES, STANDARD_TYPEDEFS, Type
from cylint.syntax import nodes
from cylint.syntax.source import SourceError, SourceFile

MAX_HEADER_CHARACTERS = 8 << 20
_MAX_TYPEDEF_CHAIN = 50
_TAGS = ("struct", "union", "enum")
_QUOTED = re.compile(r"""\w*("{3}|'{3}|"|')(.*)\1""", re.DOTALL)


class Header:
    """C text, parsed on first use. `path` is None if positions in it cannot be shown."""

    def __init__(self, text: str, path: Path | None, offset: int = 0) -> None:
        self.text = text if len(text) <= MAX_HEADER_CHARACTERS else ""
        self.path = path
        self.offset = offset
        self.includes = included_names(self.text)

    @cached_property
    def definitions(self) -> Definitions:
        from cylint.semantic.headers.parser import definitions

        return definitions(self.text, self.path, self.offset)

    def defines(self, name: str) -> list[Type | None]:
        is_parsed = "definitions" in self.__dict__
        if is_parsed or re.split("[ :]", name)[-1] in self.text:
            return self.definitions.get(name, [])
        return []


def _read(project: Project, path: Path) -> Header:
    try:
        return Header(project.source(path).text, path)
    except SourceError:
        # Old headers have Latin-1 comments.
        return Header(project.read(path).decode("latin-1").replace("\r", ""), None)
    except OSError:
        return Header("", None)


def _inline(code: nodes.Docstring, source: SourceFile) -> Header:
    literal = _QUOTED.fullmatch(source.text, code.at, code.end)
    return Header(literal[2], source.path, literal.start(2)) if literal else Header("", None)


class Headers:
    """What one `cdef extern from` brings in: the header, its includes, and inline C code."""

    def __init__(
        self,
        user: Module,
        owner: Module,
        source: SourceFile,
        names: tuple[str, ...],
        inline: tuple[nodes.Docstring, ...],
    ) -> None:
        project = user.project
        directories = list(dict.fromkeys(_search_path(user, owner, source)))
        self.headers = [project.shared(_inline, code, source) for code in inline]
        wanted = [*names, *(name for each in self.headers for name in each.includes)]
        pending = [(name, source.path.parent) for name in wanted]
        seen: set[Path] = set()
        for name, beside in pending:
            places = (Path(os.path.normpath(each / name)) for each in (beside, *directories))
            path = user.find_file(places)
            if path is not None and path not in seen:
                seen.add(path)
                self.headers.append(project.shared(_read, project, path))
                pending += [(each, path.parent) for each in self.headers[-1].includes]
        self._found: dict[Named, Type | None] = {}

    def resolve(self, kind: Type | None) -> Type | None:
        """Follow typedefs and tags. None if `#if` branches or headers disagree."""
        for _ in range(_MAX_TYPEDEF_CHAIN):
            if not isinstance(kind, Named):
                return kind
            if kind not in self._found:
                self._found[kind] = self._definition(kind)
            kind = self._found[kind]
        return None

    def _definition(self, named: Named) -> Type | None:
        if standard := BASIC_TYPES.get(named.name) or STANDARD_TYPEDEFS.get(named.name):
            return standard
        for name in _spellings(named):
            found = {kind for header in self.headers for kind in header.defines(name)}
            if found:
                return found.pop() if len(found) == 1 else None
        return None


def _spellings(named: Named) -> Iterator[str]:
    """From the innermost namespace outwards. In C++ a tag needs no `struct` before it."""
    scopes = named.namespace.split("::")[:-1]
    for depth in range(len(scopes), -1, -1):
        prefix = "".join(f"{each}::" for each in scopes[:depth])
        yield prefix + named.name
        if " " not in named.name:
            yield from (f"{prefix}{tag} {named.name}" for tag in _TAGS)


def _search_path(user: Module, owner: Module, source: SourceFile) -> Iterator[Path]:
    yield from (source.path.parent, user.path.parent, *user.project.include_dirs)
    for module in (user, owner):
        # These are relative to where the build runs, which is some folder above the file.
        for entry in re.findall(
            r"[^\s,\[\]\"']+", module.node.build_options.get("include_dirs", "")
        ):
            yield from (folder / entry for folder in module.path.parents)
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        if toolkit := os.environ.get(variable):
            yield Path(toolkit, "include").absolute()


def headers_of(symbol: Struct | Enum, user: Module) -> Headers | None:
    """The headers that declare a type, as the build of `user` would find them."""
    block, owner = symbol.extern, symbol.scope.module
    if block is None:
        return None
    blocks = [block]
    if block.header is None:
        # `from *` leans on what the file's other blocks include.
        blocks = [each for each, source in owner.extern_blocks if source is symbol.source]
    names = tuple(dict.fromkeys(each.header.strip("<>") for each in blocks if each.header))
    inline = tuple(each.verbatim for each in blocks if each.verbatim)
    return user.project.shared(Headers, user, owner, symbol.source, names, inline)


def c_spelling(symbol: Struct | Enum) -> Named:
    """The name by which the generated C refers to a type."""
    name = symbol.c_name
    if symbol.extern and symbol.extern.namespace and name == symbol.name:
        name = f"{symbol.extern.namespace}::{name}"
    namespace, separator, name = name.removeprefix("::").rpartition("::")
    if not symbol.node.is_typedef and " " not in name:
        tag = "enum" if isinstance(symbol, Enum) else "union" if symbol.is_union else "struct"
        name = f"{tag} {name}"
    return Named(name, namespace + separator)


def definition_of(symbol: Struct | Enum, user: Module) -> Type | None:
    """The header's own definition of an extern type, if it is found and understood."""
    headers = headers_of(symbol, user)
    return headers.resolve(c_spelling(symbol)) if headers else None
