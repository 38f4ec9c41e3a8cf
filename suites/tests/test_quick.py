"""The level `quick` on the devices that every installation has."""

import json
import os
import re
import subprocess
from pathlib import Path

SUITES = Path(__file__).parent.parent
DEFECTS = json.loads((SUITES / "rules/known-defects.json").read_text())["defects"]
LIBRARIES = {
    "opencl_math": ["-lOpenCL"],
    "pocl_groups": ["-lOpenCL"],
    "clblast": ["-lclblast", "-lOpenCL"],
    "openblas": ["-lopenblas"],
}

# Every kernel that the routines which libassay calls can launch. trsm inverts blocks of 16 rows,
# so it never needs the TripleMatMul kernels that are in its program.
CLBLAST_KERNELS = """
    CopyMatrix CopyMatrixFast CopyMatrixStridedBatched CopyPadMatrix CopyPadMatrixStridedBatched
    FillMatrix InvertDiagonalBlock TransposeMatrix TransposeMatrixFast
    TransposeMatrixStridedBatched TransposePadMatrix TransposePadMatrixStridedBatched Xasum
    XasumEpilogue Xaxpy XaxpyFaster XaxpyFastest Xdot XdotEpilogue Xgemm XgemmDirectNN
    XgemmDirectNT XgemmDirectStridedBatchedNN XgemmDirectStridedBatchedNT
    XgemmDirectStridedBatchedTN XgemmDirectStridedBatchedTT XgemmDirectTN XgemmDirectTT
    XgemmStridedBatched Xgemv XgemvFast XgemvFastRot Xnrm2 Xnrm2Epilogue Xscal XscalFast
"""


def kernels_that_pocl_ran():
    """PoCL builds a kernel again for the size of group with which it is launched."""
    cache = Path(os.environ["XDG_CACHE_HOME"]) / "assay/pocl"
    return {path.stem for path in cache.glob("*/*/*/*/[1-9]*/*.so")}


def rows_of_quick(assay):
    """PoCL would compile the covering set for minutes, so it gets a sample."""
    rows = assay.rows("check", "cpu", [])
    suites = {path.stem for path in SUITES.glob("*.json")}
    suites -= {"covering", "algorithms", "large", "sweeps"}
    on_pocl = assay.rows("check", "opencl", [], *(f"--suite={name}" for name in suites))
    listed = assay("list", "-d", "opencl").stdout.splitlines()
    covering = sorted(set(listed) - {row["id"] for row in on_pocl})
    assert set(covering) <= {row["id"] for row in rows if row["suite"] == "covering"}
    return rows + on_pocl + assay.rows("check", "opencl", covering[::10])


def test_quick_passes_and_each_known_defect_has_its_proof(assay):
    rows = rows_of_quick(assay)
    others = [row for row in rows if row["status"] != "pass" and "known" not in row]
    assert {row["status"] for row in others} <= {"unsupported"}
    lacked = "not claimed|general eigenvalues|has no shuffles"
    assert all(re.search(lacked, row["message"]) for row in others)
    assert set(CLBLAST_KERNELS.split()) <= kernels_that_pocl_ran()
    # Only a variant's new extent may turn a case into an error by its values.
    raised = [row for row in rows if row.get("message", "").startswith("raised:")]
    assert all("raises=" in row["id"] or "varies" in row for row in raised)
    assert all(
        "via" in row
        for row in rows
        if row["id"].startswith("gemv(-1.5") and row not in raised and "[0]" not in row["id"]
    )
    assert not [row for row in rows if "healed" in row or "note" in row]
    seen = {row["known"]["name"] for row in rows if "known" in row}
    for defect in (defect for defect in DEFECTS if defect["name"] in seen):
        source = SUITES.parent / defect["proof"]
        program = assay.directory / source.stem
        libraries = [*LIBRARIES.get(source.stem, []), "-lm"]
        if not program.exists():
            subprocess.run(["cc", "-O2", source, "-o", program, *libraries], check=True)
        assert subprocess.run([program, defect["name"]], check=False).returncode == 1
