"""Read the declarations of types with tree-sitter. Only this file imports it."""

import re
from collections.abc import Iterator
from pathlib import Path

import tree_sitter_c
from tree_sitter import Language, Node, Parser

from cylint.findings import Span
from cylint.semantic.headers.model import (
    CppRecord,
    Definitions,
    Enumeration,
    Enumerator,
    Field,
    Named,
    Record,
)
from cylint.semantic.headers.text import Declaration, type_declarations
from cylint.semantic.types import BASIC_TYPES, Array, Pointer, Signature, Type

_PARSER = Parser(Language(tree_sitter_c.language()))
_TAGGED = {"struct_specifier": "struct", "union_specifier": "union", "enum_specifier": "enum"}
_NAMES = {"field_identifier", "type_identifier", "primitive_type", "identifier"}
_FUNCTION = Signature(None, (), None)
_MAX_NESTING = 40
_MAX_DECLARATION = 1 << 20

_TAG = re.compile(r"(?:typedef\s++)?(struct|union|enum|class)\s++(\w++)\s*+(?:final\s*+)?[{:]")
_TYPEDEF_NAME = re.compile(r"\b(\w++)\s*+;\Z")
# Constructors, methods, bases, default values and members of C++ types.
_CPP_FEATURE = re.compile(
    r"\Aclass\b|\A[^{]*:|=|::|\b(?:public|private|protected)\s*:|\b[a-z_]\w*+<"
    r"|\b(?![A-Z_\d]+\b|sizeof\b)\w++\s*+\((?![\w\s]*+\*\s*+\w*+\s*+[)\[])"
)


class _NotUnderstood(Exception):
    pass


def definitions(text: str, path: Path | None, offset: int = 0) -> Definitions:
    """The types in `text`, which stands at `offset` in the file at `path`."""
    found: Definitions = {}
    for declaration in type_declarations(text):
        try:
            defined = _Reader(declaration, path, offset).read()
        except _NotUnderstood:
            defined = list(_distrusted(declaration.text))
        for name, kind in defined:
            found.setdefault(declaration.namespace + name, []).append(kind)
    return found


def _distrusted(text: str) -> Iterator[tuple[str, Type | None]]:
    """The names of a type that was not understood, so that no other definition is taken for it."""
    kind = CppRecord() if "enum" not in text and _CPP_FEATURE.search(text) else None
    if tag := _TAG.match(text):
        yield f"{tag[1].replace('class', 'struct')} {tag[2]}", kind
    if text.startswith("typedef") and (name := _TYPEDEF_NAME.search(text[-300:])):
        yield name[1], kind if "{" in text else None


def _text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


class _Reader:
    """Each declaration is parsed alone, so that an error costs one type and no more."""

    def __init__(self, declaration: Declaration, path: Path | None, offset: int) -> None:
        self.declaration = declaration
        self.path = path
        self.start = offset + declaration.start
        self.defined: list[tuple[str, Type | None]] = []

    def read(self) -> list[tuple[str, Type | None]]:
        if len(self.declaration.text) > _MAX_DECLARATION:
            raise _NotUnderstood
        root = _PARSER.parse(self.declaration.text.encode("ascii", "replace")).root_node
        if root.has_error or root.named_child_count != 1:
            raise _NotUnderstood
        (node,) = root.named_children
        if node.type not in (*_TAGGED, "type_definition", "declaration"):
            raise _NotUnderstood
        base = self._specified(node if node.type in _TAGGED else node.child_by_field_name("type"))
        if node.type == "type_definition":
            for declarator in node.children_by_field_name("declarator"):
                name, kind = _declared(declarator, base)
                self.defined.append((_text(name), kind))
        return self.defined

    def _span(self, node: Node | None) -> Span | None:
        if self.path is None or node is None:
            return None
        return Span(self.path, self.start + node.start_byte, self.start + node.end_byte)

    def _specified(self, node: Node | None, depth: int = 0) -> Type | None:
        if node is None or depth > _MAX_NESTING:
            raise _NotUnderstood
        if node.type == "sized_type_specifier":
            return _sized(_text(node).split())
        if node.type in _NAMES:
            return Named(_text(node), self.declaration.namespace)
        if node.type not in _TAGGED:
            raise _NotUnderstood
        tag, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        name = f"{_TAGGED[node.type]} {_text(tag)}"
        if body is None:
            return Named(name, self.declaration.namespace)
        kind: Type
        if node.type == "enum_specifier":
            kind = Enumeration(tuple(map(self._enumerator, body.named_children)))
        else:
            fields = (each for line in body.named_children for each in self._fields(line, depth))
            kind = Record(node.type == "union_specifier", tuple(fields))
        if tag is not None:
            self.defined.append((name, kind))
        return kind

    def _enumerator(self, node: Node) -> Enumerator:
        if node.type != "enumerator":
            raise _NotUnderstood
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        return Enumerator(_text(name), _text(value), self._span(name))

    def _fields(self, line: Node, depth: int) -> Iterator[Field]:
        if line.type != "field_declaration" or _text(line).startswith("static"):
            raise _NotUnderstood
        specifier = line.child_by_field_name("type")
        base = self._specified(specifier, depth + 1)
        declarators = line.children_by_field_name("declarator")
        if not declarators and specifier:
            # A lone word is a macro that stands for members.
            if not isinstance(base, Record | Enumeration):
                raise _NotUnderstood
            if isinstance(base, Record) and specifier.child_by_field_name("name") is None:
                yield Field("", base)
        for declarator in declarators:
            name, kind = _declared(declarator, base)
            if kind is _FUNCTION:
                raise _NotUnderstood
            after = declarator.next_sibling
            is_bit_field = after is not None and after.type == "bitfield_clause"
            yield Field(_text(name), kind, is_bit_field, self._span(name))


def _sized(words: list[str]) -> Type:
    """`long unsigned int` under the name that Cython gives it."""
    sign = [word for word in words if word == "unsigned" or (word == "signed" and "char" in words)]
    rest = [word for word in words if word not in ("signed", "unsigned", "int")] or ["int"]
    if kind := BASIC_TYPES.get(" ".join(sign + rest)):
        return kind
    raise _NotUnderstood


def _declared(declarator: Node, kind: Type | None) -> tuple[Node, Type | None]:
    """The name in a declarator, and its type."""
    for _ in range(_MAX_NESTING):
        if declarator.type in _NAMES:
            return declarator, kind
        if declarator.type == "pointer_declarator":
            kind = Pointer(None)
        elif declarator.type == "function_declarator":
            kind = _FUNCTION
        elif declarator.type == "array_declarator":
            # A flexible array has no room of its own: its length is 0.
            length = _text(declarator.child_by_field_name("size")) or "0"
            kind = Array(kind, int(length) if length.isdigit() and len(length) < 20 else None)
        inner = declarator.child_by_field_name("declarator")
        if inner is None and declarator.type == "parenthesized_declarator":
            inner = declarator.named_children[-1]
        if inner is None:
            break
        declarator = inner
    raise _NotUnderstood
