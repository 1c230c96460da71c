"""The one place that decides how many threads run."""

import os

_MOST_JOBS = 8
"""Each job holds a whole picture in memory, and past this the interpreter's lock is the limit."""


def default_jobs() -> int:
    """How many items of a batch to work on at once."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_JOBS)


def use_single_threaded_libraries() -> None:
    """Give OpenCV, BLAS and OpenMP one thread each, for the whole process.

    Their pools fight each other on small arrays, so the cores go to `ordered_map` instead.
    """
    # Libraries that load later read these, and those already loaded are told below.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)
