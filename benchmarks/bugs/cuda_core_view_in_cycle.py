"""cuda-core 0.5.1, OWN020: a view that dies with a cycle never calls the DLPack deleter."""

import gc
import weakref

import numpy as np
from cuda.core.utils import StridedMemoryView


def is_array_freed(in_cycle: bool) -> bool:
    array = np.zeros(1000)
    watcher = weakref.ref(array)
    view = StridedMemoryView.from_dlpack(array, stream_ptr=-1)
    holder: list[object] = [view]
    if in_cycle:
        holder.append(holder)
    del array, view, holder
    gc.collect()
    return watcher() is None


print("freed without a cycle:", is_array_freed(False), "and with one:", is_array_freed(True))
