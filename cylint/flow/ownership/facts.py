"""What the ownership analysis finds. Rules put these into words."""

from msgspec import Struct

from cylint.flow.ownership.memory import Release, Resource, Step, Store


class Fact(Struct, frozen=True):
    """`step` is where it shows."""

    step: Step


class UseAfterRelease(Fact, frozen=True):
    value: Resource
    release: Release
    # The store that made a wrapper point there, if the use is through one.
    wrapped: Store | None = None


class CopyFromPossibleAlias(Fact, frozen=True):
    release: Release


class DoubleRelease(Fact, frozen=True):
    value: Resource
    first: Release


class FieldLeftSet(Fact, frozen=True):
    """`step` is the release. `alias` is set if another field, not the freed one, is left."""

    release: Release
    field: Resource
    leaves_at: Step | None
    alias: Step | None = None


class TwoOwners(Fact, frozen=True):
    store: Store
    first_owner: Resource
    second_release: Step


class Leak(Fact, frozen=True):
    """`step` is the acquisition. `leaves_at` is None where the function just ends."""

    value: Resource
    leaves_at: Step | None


class LeakOnException(Leak, frozen=True):
    pass


class FieldOverwritten(Fact, frozen=True):
    field: str
    final_release: Step | None


class NulledBeforeRelease(Fact, frozen=True):
    release: Step


class FieldNeverReleased(Fact, frozen=True):
    value: Resource
    field: str


class InvalidRelease(Fact, frozen=True):
    """`value` points into a local or an object; None for a buffer that was not acquired."""

    value: Resource | None


class WrongReleaser(Fact, frozen=True):
    acquired: Step
    expected: str
    actual: str


class UnheldOwner(Fact, frozen=True):
    """A pointer into `owner` is stored in `keeper`, which does not keep it alive."""

    store: Store
    owner: Resource
    keeper: Resource


class ViewWithoutOwner(UnheldOwner, frozen=True):
    pass


class ChildWithoutParent(UnheldOwner, frozen=True):
    pass


class ArgumentNotKept(UnheldOwner, frozen=True):
    pass


class PointerOutlivesLocal(Fact, frozen=True):
    """A pointer into a local is returned, or with `store`, stored where it outlasts the call."""

    value: Resource
    owner: Resource
    store: Store | None


class UseAfterOwnerDied(Fact, frozen=True):
    owner: Resource


class RetainedPointerDies(Fact, frozen=True):
    """`step` is the call that keeps the pointer."""

    value: Resource
    owner: Resource
    is_callback_data: bool
