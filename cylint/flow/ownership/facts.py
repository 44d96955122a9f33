"""What the ownership analysis finds. Rules put these into words."""

from dataclasses import dataclass

from cylint.flow.ownership.memory import Release, Resource, Step, Store


@dataclass(frozen=True)
class Fact:
    """`step` is where it shows."""

    step: Step


@dataclass(frozen=True)
class UseAfterRelease(Fact):
    value: Resource
    release: Release
    # The store that made a wrapper point there, if the use is through one.
    wrapped: Store | None = None


@dataclass(frozen=True)
class CopyFromPossibleAlias(Fact):
    release: Release


@dataclass(frozen=True)
class DoubleRelease(Fact):
    value: Resource
    first: Release


@dataclass(frozen=True)
class FieldLeftSet(Fact):
    """`step` is the release. `alias` is set if another field, not the freed one, is left."""

    release: Release
    field: Resource
    leaves_at: Step | None
    alias: Step | None = None


@dataclass(frozen=True)
class TwoOwners(Fact):
    store: Store
    first_owner: Resource
    second_release: Step


@dataclass(frozen=True)
class Leak(Fact):
    """`step` is the acquisition. `leaves_at` is None where the function just ends."""

    value: Resource
    leaves_at: Step | None


@dataclass(frozen=True)
class LeakOnException(Leak):
    pass


@dataclass(frozen=True)
class FieldOverwritten(Fact):
    final_release: Step | None


@dataclass(frozen=True)
class NulledBeforeRelease(Fact):
    release: Step


@dataclass(frozen=True)
class FieldNeverReleased(Fact):
    value: Resource
    field: str


@dataclass(frozen=True)
class InvalidRelease(Fact):
    """`value` points into a local or an object; None for a buffer that was not acquired."""

    value: Resource | None


@dataclass(frozen=True)
class WrongReleaser(Fact):
    acquired: Step
    expected: str
    actual: str


@dataclass(frozen=True)
class UnheldOwner(Fact):
    """A pointer into `owner` is stored in `keeper`, which does not keep it alive."""

    store: Store
    owner: Resource
    keeper: Resource


@dataclass(frozen=True)
class ViewWithoutOwner(UnheldOwner):
    pass


@dataclass(frozen=True)
class ChildWithoutParent(UnheldOwner):
    pass


@dataclass(frozen=True)
class ArgumentNotKept(UnheldOwner):
    pass


@dataclass(frozen=True)
class PointerOutlivesLocal(Fact):
    """A pointer into a local is returned, or with `store`, stored where it outlasts the call."""

    value: Resource
    owner: Resource
    store: Store | None


@dataclass(frozen=True)
class UseAfterOwnerDied(Fact):
    owner: Resource


@dataclass(frozen=True)
class RetainedPointerDies(Fact):
    """`step` is the call that keeps the pointer."""

    value: Resource
    owner: Resource
    is_callback_data: bool
