"""Cython's own parser, loaded without the rest of the compiler.

The parser only constructs nodes, so it is given inert stand-ins for the compiler's node classes.
That saves most of the start-up time, and nothing in a stand-in can evaluate `DEF` or `IF`.
"""

import io
import string
import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

from cylint.syntax.source import INVALID_SYNTAX, SourceError


class RawNode:
    """Stands in for any node class. The subclass has its name, the instance its arguments."""

    is_name = is_attribute = is_subscript = is_starred = False
    is_string_literal = is_dict_literal = is_set_literal = False
    annotation = cascade = decorators = None
    calling_convention = ""

    def __init__(self, pos: Any, *args: Any, **fields: Any) -> None:
        fields["pos"] = pos
        if args:
            fields["operands"] = args
        self.__dict__ = fields

    @property
    def target(self) -> Any:
        """The operand of a starred expression, or any other node's own `target`."""
        return self.operands[0] if self.is_starred else self.__dict__.get("target")  # type: ignore[attr-defined]

    @property
    def as_targets(self) -> Any:
        return self.__dict__.setdefault("as_targets", [])

    @staticmethod
    def find_conversion_func(conversion: str) -> bool | None:
        return conversion in ("s", "r", "a", "d") or None

    def compile_time_value(self, environment: Any) -> bool:
        """Make every `IF` true, and keep `DEF` names from being replaced by a value."""
        context = self.pos[0].context  # type: ignore[attr-defined]
        context.compile_time_expressions.append(self)
        context.scanner.compile_time_env = type(environment)()
        return True


_FLAGS = {
    "NameNode": "is_name",
    "AttributeNode": "is_attribute",
    "IndexNode": "is_subscript",
    "StarredUnpackingNode": "is_starred",
    "UnicodeNode": "is_string_literal",
    "BytesNode": "is_string_literal",
    "DictNode": "is_dict_literal",
    "SetNode": "is_set_literal",
}


def _stand_in_module(name: str) -> ModuleType:
    module = ModuleType(name)

    def create_class(kind: str) -> type:
        if kind.startswith("__"):
            raise AttributeError(kind)
        created = type(kind, (RawNode,), {_FLAGS[kind]: True} if kind in _FLAGS else {})
        setattr(module, kind, created)
        return created

    vars(module)["__getattr__"] = create_class
    return module


def _import_parser() -> Any:
    if "Cython.Compiler.Nodes" in sys.modules:
        raise RuntimeError("cylint cannot share a process with the Cython compiler")
    for name in ("Nodes", "ExprNodes", "MatchCaseNodes", "ModuleNode", "Builtin"):
        sys.modules[f"Cython.Compiler.{name}"] = _stand_in_module(f"Cython.Compiler.{name}")
    return import_module("Cython.Compiler.Parsing")


def _simplify_identifiers() -> None:
    """Let any non-ASCII character into names: Unicode's tables make the lexer slow to build."""
    lexicon: Any = import_module("Cython.Compiler.Lexicon")
    plex: Any = import_module("Cython.Plex")
    letters = object()
    others = "".join(chr(code) for code in range(128) if chr(code) not in string.ascii_letters)
    listed_range = plex.Range
    plex.Range = lambda spec: plex.AnyBut(others) if spec is letters else listed_range(spec)
    lexicon.unicode_start_ch_any, lexicon.unicode_start_ch_range = "_", letters
    lexicon.unicode_continuation_ch_any, lexicon.unicode_continuation_ch_range = "_", "09"


_parsing = _import_parser()
_scanning: Any = import_module("Cython.Compiler.Scanning")
_errors: Any = import_module("Cython.Compiler.Errors")
_future: Any = import_module("Cython.Compiler.Future")
_errors.LEVEL = sys.maxsize  # No warnings.
_simplify_identifiers()


class _Names(dict[str, str]):
    def __missing__(self, name: str) -> str:
        self[name] = interned = sys.intern(str(name))
        return interned


class Parse:
    """One run of the parser. It is also the "context" and the "source" that the parser asks."""

    cpp = True
    options = None
    compiler_directives: dict[str, Any] = {}

    def __init__(self, text: str, level: str, language_level: int) -> None:
        self.context = self
        self.language_level = language_level
        self.future_directives = set()
        if language_level == 3:
            self.future_directives = {_future.print_function, _future.absolute_import}
        self.names = _Names()
        self.intern_ustring = self.names.__getitem__
        self.compile_time_expressions: list[RawNode] = []
        errors = _errors.hold_errors()
        try:
            self.scanner = _scanning.PyrexScanner(
                io.StringIO(text),
                self,
                scope=SimpleNamespace(included_files=[]),
                context=self,
                source_encoding="utf-8",
                parse_comments=False,
            )
            self.scanner.compile_time_env = _scanning.CompileTimeScope()
            self.tree = _parsing.p_code(self.scanner, level)
        except _errors.CompileError as error:
            errors.append(error)
        except Exception as error:
            # The parser trips over some malformed input instead of reporting it.
            _refuse(self.scanner.position(), f"Cython's parser fails here ({error})")
        finally:
            _errors.release_errors(ignore=True)
        if errors:
            _refuse(errors[0].position, str(errors[0].message_only))
        del self.scanner

    def is_python_file(self) -> bool:
        return False

    def get_lines(self) -> list[str]:
        return []

    def get_error_description(self) -> str:
        return ""

    def find_include_file(self, filename: str, position: Any) -> NoReturn:
        _refuse(position, "Syntax error in include statement")


def _refuse(position: Any, message: str) -> NoReturn:
    _, row, column = position or (None, 1, 0)
    raise SourceError(INVALID_SYNTAX, message, max(row, 1), max(column, 0) + 1)
