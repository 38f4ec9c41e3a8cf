"""python3 benchmarks -o DIR. docs/performance.md says what it measures."""

import sys
from pathlib import Path

# The plots are drawn in the report's style.
sys.path.append(str(Path(__file__).resolve().parents[1] / "reports"))

from assay_benchmarks.main import main

sys.exit(main())
