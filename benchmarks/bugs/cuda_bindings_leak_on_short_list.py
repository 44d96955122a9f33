"""cuda-bindings 12.9.10, OWN013: the copy of a list is lost when the count is checked."""

import resource
from contextlib import suppress

from cuda.bindings.driver import CUmemAccessDesc, cuMemSetAccess

descriptors = [CUmemAccessDesc()] * 1000
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for _ in range(10_000):
    with suppress(RuntimeError):
        cuMemSetAccess(0, 0, descriptors, len(descriptors) + 1)
growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
print(f"expected no growth, grew by {growth // 1024} MiB")
