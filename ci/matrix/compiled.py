"""Exits 1 unless every kernel of a run on the stand-in driver was built by the expected NVRTC."""

import json
import sys
from collections import Counter
from pathlib import Path

MIN_CASES = 4000


def main(path: Path, release: str) -> bool:
    results = json.loads(path.read_text())
    rows = results["checks"]
    version = results["devices"][0]["libraries"][0]["version"]
    # Kernels that do nothing give wrong values. A probe reports a build's log as its failure.
    unbuilt = [
        row
        for row in rows
        if row["status"] not in ("pass", "fail", "unsupported")
        or (row["status"] == "fail" and "NVRTC" in row["message"])
    ]
    for row in unbuilt:
        print(f"{row['status']}: {row['id']}: {row['message']}")
    left_out = Counter(row["message"] for row in rows if row["status"] == "unsupported")
    for reason, count in left_out.most_common():
        print(f"unsupported, {count} cases: {reason}")
    ran = len(rows) - left_out.total()
    print(f"NVRTC {version}: {ran} cases ran, and {len(unbuilt)} did not build")
    return bool(version.startswith(release) and ran >= MIN_CASES and not unbuilt)


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1]), sys.argv[2]))
