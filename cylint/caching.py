"""Properties that are computed once per object."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached(Generic[Value]):
    """`functools.cached_property` without the lock that makes it slow on Python 3.11."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute
        self.name = compute.__name__

    def __get__(self, instance: object, owner: type) -> Value:
        instance.__dict__[self.name] = value = self.compute(instance)
        return value


class lazy(cached[Value | None]):
    """Reads as None while it is being computed, so that a cycle ends."""

    def __get__(self, instance: object, owner: type) -> Value | None:
        instance.__dict__[self.name] = None
        return super().__get__(instance, owner)
