"""What `assay report` runs: python reports --content=FILE --output=DIR

Any Python 3 must be able to run this file, such as RHEL 8's 3.6."""

import importlib.util
import os
import resource
import sys

LACKS_MODULES = 4  # the command then tries another Python, or says what to install
OLDEST_PYTHON, OLDEST_MATPLOTLIB = (3, 9), (3, 4)
MIN_MEMORY = 384 << 20


def require_memory() -> None:
    """NumPy's OpenBLAS wants a buffer for each thread, and waits for ever if it is refused one."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for flag, limit in (("-v", resource.RLIMIT_AS), ("-d", resource.RLIMIT_DATA)):
        if 0 <= resource.getrlimit(limit)[0] < MIN_MEMORY:
            sys.exit(f"assay: the report needs `ulimit {flag}` of {MIN_MEMORY >> 10} or more")


def can_draw() -> bool:
    if sys.version_info < OLDEST_PYTHON:
        return False
    if not all(importlib.util.find_spec(name) for name in ("jinja2", "matplotlib")):
        return False
    import matplotlib

    return tuple(map(int, matplotlib.__version__.split(".")[:2])) >= OLDEST_MATPLOTLIB


if __name__ == "__main__":
    require_memory()
    if not can_draw():
        sys.exit(LACKS_MODULES)
    from assay_reports.main import main

    sys.exit(main(sys.argv[1:]))
