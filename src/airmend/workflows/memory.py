"""Handing freed memory back to the system between the stages of a job."""

import ctypes
import gc
import sys

import pyarrow


def release_memory() -> None:
    """Return what the last stage has freed, which would otherwise add to the next one's peak.

    Arrow and glibc each keep freed memory for themselves, and glibc for the thread that used it.
    """
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
