"""httptools 0.9.0, OWN013: `parse_url` loses a block each time that it is given a `str`."""

import tracemalloc
from contextlib import suppress

from httptools import parse_url

tracemalloc.start()
for url in (b"/index", "/index"):
    before, _ = tracemalloc.get_traced_memory()
    for _ in range(100_000):
        with suppress(TypeError):
            parse_url(url)
    after, _ = tracemalloc.get_traced_memory()
    print(f"{url!r}: {(after - before) // 100_000} bytes lost per call")
