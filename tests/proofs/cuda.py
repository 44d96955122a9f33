"""Finds CUDA's headers and its driver."""

import ctypes
import os
import shutil
import sys
from pathlib import Path


def find_headers():
    roots = [os.environ[name] for name in ("CUDA_HOME", "CUDA_PATH") if name in os.environ]
    if nvcc := shutil.which("nvcc"):
        roots.append(Path(nvcc).resolve().parents[1])
    roots.append("/usr/local/cuda")
    roots += [wheel for entry in sys.path for wheel in Path(entry).glob("nvidia/cu*")]
    folders = (Path(root, "include") for root in roots)
    return next((folder for folder in folders if (folder / "cuda.h").exists()), None)


def find_driver():
    """The path of libcuda. Raises OSError if there is none, or it has no GPU to drive."""
    if status := ctypes.CDLL("libcuda.so.1").cuInit(0):
        raise OSError(f"cuInit returned {status}")
    mapped = Path("/proc/self/maps").read_text().split()
    return next(word for word in mapped if "/libcuda.so" in word)
