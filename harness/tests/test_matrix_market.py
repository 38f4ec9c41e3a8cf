"""Matrix Market files, as people save them and as they damage them."""

import gzip
import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse

BANNER = "%%MatrixMarket matrix coordinate real general\n"
CLEAN = BANNER + "2 3 3\n1 1 1.5\n2 1 -200\n2 3 4\n"
DENSE = [[1.5, 0, 0], [-200, 0, 4]]


def read(assay, content, name="m.mtx", words=""):
    (assay.directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    assay("eval", "-d", "cpu", "--save", "out.npy", f"s; s=@{name}{words}")
    return np.load(assay.directory / "out.npy")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN[1:],
        "  " + CLEAN,
        "\n" + CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.upper(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.rstrip(),
        CLEAN.replace("2 3 3", "% é\n  % indented\n2 3 3"),
        CLEAN.replace("2 3 4", "% between\n2 3 4 % after"),
        CLEAN.replace("-200", "-2.0D+02").replace("1.5", "+.15e1"),
        BANNER + "2 3 4\n2 3 1\n2 1 -200\n1 1 1.5\n2 3 3\n",
        "%%MatrixMarket matrix array real general\n2 3\n1.5\n-200\n0\n0\n0\n4\n",
    ],
)
def test_every_spelling_gives_the_same_matrix(assay, content):
    assert read(assay, content).tolist() == DENSE


@pytest.mark.parametrize("words", [":csc", ":coo:i64", ":f32", ":c64:csc:offset"])
def test_a_file_takes_a_dtype_and_a_format(assay, words):
    got = read(assay, gzip.compress(CLEAN.encode()), "m.MTX.gz", words)
    assert got.tolist() == DENSE
    assert got.dtype.char == {"f": "f"}.get(words[1], "F" if "c64" in words else "d")


@pytest.mark.parametrize("is_dense", [False, True])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
@pytest.mark.parametrize("field", ["real", "integer", "complex"])
def test_what_scipy_writes_reads_back(assay, field, symmetry, is_dense):
    draw = np.random.default_rng(1).integers(-2, 3, (2, 5, 5))
    a = {"real": draw[0] / 4, "integer": draw[0], "complex": draw[0] + 1j * draw[1]}[field]
    a = {"general": a, "symmetric": a + a.T, "skew-symmetric": a - a.T}.get(
        symmetry, a + a.conj().T
    )
    file = io.BytesIO()
    scipy.io.mmwrite(file, a if is_dense else scipy.sparse.coo_matrix(a), symmetry=symmetry)
    assert np.array_equal(read(assay, file.getvalue()), a)


def test_a_pattern_has_ones(assay):
    pattern = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n"
    assert read(assay, pattern).tolist() == [[1, 1], [1, 0]]


SYMMETRIC = BANNER.replace("general", "symmetric")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "line 1: expected a banner"),
        (CLEAN.partition("\n")[2], "line 1: expected a banner"),
        (CLEAN.replace("real", "float"), "line 1: word 4 of the banner is 'float'"),
        (
            CLEAN.replace("2 3 3", "2 3"),
            "line 2: expected the numbers of rows, columns and entries",
        ),
        (
            CLEAN.replace("2 3 3", "2 3 4"),
            "line 6: the file ends after 3 entries, and line 2 declares 4",
        ),
        (CLEAN.replace("2 3 3", "2 3 2"), "line 5: the file has more than 2 entries"),
        (CLEAN.replace("2 3 3", "2 3 99999999999"), "line 2: the number of entries"),
        (
            CLEAN.replace("1 1 1.5", "0 1 1.5"),
            "line 3: the row is '0', and must be a whole number from 1 to 2",
        ),
        (CLEAN.replace("2 3 4", "2 4 4"), "line 5: the column is '4'"),
        (CLEAN.replace("1.5", "1,5"), "line 3: '1,5' is not a number"),
        (CLEAN.replace("1.5", "1e999"), "line 3: '1e999' is too large"),
        (CLEAN.replace("1.5", "1.5 2"), "line 3: an entry of this file has 3 numbers"),
        (CLEAN.replace("real", "integer"), "line 3: '1.5' is not an integer"),
        (CLEAN.replace("general", "symmetric"), "line 2: a matrix with a symmetry must be square"),
        (
            SYMMETRIC + "2 2 2\n2 1 1\n1 2 1\n",
            "line 4: a matrix with a symmetry lists one triangle",
        ),
        (CLEAN.encode("utf-16"), "line 1: it has a zero byte"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or cut short"),
        (BANNER + "1" * 70000, "line 2: it is longer than the limit"),
    ],
    ids=range(18),
)
def test_a_bad_file_gets_its_line_and_the_cause(assay, content, words):
    path = assay.directory / "m.mtx"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    said = assay("eval", "-d", "cpu", "s; s=@m.mtx", status=2).stderr
    assert "m.mtx, line" in said
    assert words in said


def test_a_long_row_gets_an_exact_twin_with_the_files_structure(assay):
    entries = "".join(f"1 {j} {(-1) ** j / j}\n" for j in range(1, 200001))
    (assay.directory / "m.mtx").write_text(f"{BANNER}1 200000 200000\n{entries}")
    (row,) = assay.rows("check", "cpu", ["s @ x; s=@m.mtx:f32; x=f32[200000]"])
    assert row["twin"] == "s @ x; s=@m.mtx:f32:integers; x=f32[200000]:integers"
    assert [*row["sha256"]] == ["s"]
