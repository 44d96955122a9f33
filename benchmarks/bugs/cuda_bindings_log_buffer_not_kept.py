"""cuda-bindings 12.9.10, OWN008: the helper that a link state keeps does not keep the log buffer.

The helper is private. `cuLinkCreate` makes one for each option, and needs a GPU.
"""

import ctypes

from cuda.bindings.driver import CUjit_option, _HelperCUjit_option

option = _HelperCUjit_option(CUjit_option.CU_JIT_INFO_LOG_BUFFER, bytearray(b"log" * 100))
unrelated = bytearray(b"new" * 100)
print("expected b'log', read", ctypes.string_at(option.cptr, 3))
