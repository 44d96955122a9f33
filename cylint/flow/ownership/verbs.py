"""What the words in a C function's name suggest that it does."""

import re
from collections.abc import Iterator
from functools import cache

from cylint.semantic.naming import WORD, words

_FREES = re.compile(r"\w*free|free(?!z|d\b)\w+|destroy|delete|del|dealloc|deallocate|dispose")
_CLOSES = re.compile(
    r"(?!is|en)\w*close|release|unref|unload|unmap|finali[sz]e|fini|cleanup|deinit|uninit"
)
_CREATES = re.compile(
    r"new|create|\w*alloc|allocate|\w*open|init|initiali[sz]e|\w*dup|copy|clone|make"
)
_QUERIES = re.compile(r"get|is|has|can|set|on|should|num|from")
_QUANTITIES = re.compile(r"(?:_count|_info|_size|Count|Info|Size)$")
_RETAINS = re.compile(
    r"set\w*|add|register|push|append|prepend|insert|attach|put|init|bind|link|replace|start|submit"
    r"|enqueue|post|async|adopt|own\w*|wrap|reset|emplace|assign|store|install|subscribe"
)
_SHARES = re.compile(r"ref|reference|retain|incref|addref|acquire")
_OPENS, _CLOSES_OPENED = re.compile(r"\w*open"), re.compile(r"\w*close")
_OPPOSITE_VERBS = {
    **dict.fromkeys(("create", "new", "alloc"), ("destroy", "free", "delete")),
    "open": ("close",),
}


@cache
def _words(name: str) -> list[str]:
    return [word.lower() for word in words(name)]


def _says(verbs: re.Pattern[str], name: str) -> bool:
    return any(map(verbs.fullmatch, _words(name)))


@cache
def may_retain(name: str) -> bool:
    """Whether a function's name suggests that it keeps what it is given."""
    return _says(_RETAINS, name)


@cache
def may_create(name: str) -> bool:
    return _says(_CREATES, name)


def may_share(name: str) -> bool:
    """Whether a function's name suggests that it adds a reference to a handle."""
    return _says(_SHARES, name)


@cache
def may_release(name: str) -> bool:
    is_query = _says(_QUERIES, name) or _QUANTITIES.search(name)
    return (_says(_FREES, name) or _says(_CLOSES, name)) and not is_query


def releaser_names(creator: str) -> Iterator[str]:
    """The creator's name with each opposite of its verb."""
    for word in WORD.finditer(creator):
        for verb in _OPPOSITE_VERBS.get(word[0].lower(), ()):
            spelt = verb.capitalize() if word[0][0].isupper() else verb
            yield creator[: word.start()] + spelt + creator[word.end() :]


def says_free(name: str) -> bool:
    return _says(_FREES, name)


def says_set(name: str) -> bool:
    return "set" in _words(name)


def says_open(name: str) -> bool:
    return _says(_OPENS, name)


def says_close(name: str) -> bool:
    return _says(_CLOSES_OPENED, name)
