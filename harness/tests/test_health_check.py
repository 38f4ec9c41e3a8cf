"""ci/slurm/health-check.sh with stand-ins for Slurm's commands, and once under a real slurmd."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from slurm import Cluster, wait_until

from conftest import BUILD, MOCK_CUDA, needs_cuda

SCRIPT = Path(__file__).parents[2] / "ci/slurm/health-check.sh"
COPY = ["--case", "a; a=f32[7]"]  # which the mock driver can do


def script(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class Node:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.variables = {
            "SLURMD_NODENAME": "n1",
            "STATE_DIR": str(folder / "state"),
            "ASSAY": str(BUILD / "bin/assay"),
            "ASSAY_CUBLAS": "/no/cublas",
            "ASSAY_FSROOT": str(folder),
            "LD_LIBRARY_PATH": str(MOCK_CUDA),
            "PATH": str(folder / "bin"),
        }
        self.describe()
        script(folder / "bin/scontrol", 'echo "$@" >drained')

    def describe(self, state: str = "echo idle", gres: str = "echo '(null)'") -> None:
        script(self.folder / "bin/sinfo", f'case "$*" in *%G*) {gres};; *) {state};; esac')

    def check(self, *words: object, **variables: str) -> tuple[int, str]:
        """The exit status, and the command that drained the node."""
        drained = self.folder / "drained"
        drained.write_text("")
        command = [str(shutil.which("bash")), str(SCRIPT), *map(str, words)]
        done = subprocess.run(command, cwd=self.folder, env=self.variables | variables)
        return done.returncode, drained.read_text()


@pytest.fixture
def node(tmp_path: Path) -> Node:
    return Node(tmp_path)


@pytest.mark.parametrize("sinfo", ["exit 1", "true", "echo idle; exit 1", "no-such-command"])
def test_a_failure_of_sinfo_does_not_pass(node: Node, sinfo: str) -> None:
    node.describe(state=sinfo)
    assert node.check(ASSAY="true") == (3, "")
    assert "sinfo says nothing" in (node.folder / "state/last.log").read_text()
    node.describe(gres=sinfo)
    assert node.check(ASSAY="true") == (3, "")


@pytest.mark.parametrize("state", ["idle", "idle*", "planned", "mixed", "allocated", "drained"])
def test_only_an_idle_node_is_checked(node: Node, state: str) -> None:
    node.describe(f"echo '{state}'; echo '{state}'")
    status, drained = node.check(ASSAY="false")
    is_idle = state.startswith(("idle", "planned"))
    assert (status, "State=DRAIN" in drained) == (int(is_idle), is_idle)


@pytest.mark.parametrize(("later", "status"), [("exit 1", 1), ("echo mixed", 3)])
def test_slurm_changes_during_a_failing_check(node: Node, later: str, status: int) -> None:
    node.describe(f"if [ -e asked ]; then {later}; else touch asked; echo idle; fi")
    got, drained = node.check(ASSAY="false")
    assert (got, bool(drained)) == (status, status == 1)


@needs_cuda
@pytest.mark.parametrize(
    ("gres", "passes"),
    [
        ("gpu:2", True),
        ("gpu:3", False),
        ("gpu:a100:1(S:0,2),gpu:h100:1(S:1,3),shard:48", True),
        ("gpu:a100:2(S:0-1),gpu:h100:2(S:0-1)", False),
        ("gpu:a100:1,gpu:1g.10gb:7", True),
    ],
)
def test_a_node_has_the_cards_that_slurm_lists(node: Node, gres: str, passes: bool) -> None:
    node.describe(gres=f"echo '{gres}'")
    status, drained = node.check("-d", "cuda", *COPY)
    assert (status, bool(drained)) == ((0, False) if passes else (3, True))


@needs_cuda
def test_the_options_may_choose_or_count_the_cards(node: Node) -> None:
    node.describe(gres="echo gpu:8")
    for words in (["-d", "cuda:0"], ["-d", "cuda", "--expect", "cuda=2"]):
        assert node.check(*words, *COPY) == (0, "")


@needs_cuda
def test_without_gres_a_node_keeps_the_cards_that_it_had(node: Node) -> None:
    statuses = [node.check("-d", "cuda", *COPY, MOCK_CUDA_COUNT=n)[0] for n in "12112"]
    assert statuses == [0, 0, 3, 3, 0]


def test_it_finds_slurm_and_assay_without_a_path(node: Node) -> None:
    """Each is in a prefix of its own, and a shell plays slurmd."""
    (node.folder / "sbin").mkdir()
    slurmd = shutil.copy(str(shutil.which("sh")), node.folder / "sbin/slurmd")
    examples = node.folder / "opt/share/doc/assay/ci/slurm"
    examples.mkdir(parents=True)
    script(node.folder / "opt/bin/assay", "echo FAIL: here; exit 1")
    start = f"env -i SLURMD_NODENAME=n1 STATE_DIR=state {shutil.copy(SCRIPT, examples)}; exit $?"
    assert subprocess.run([slurmd, "-c", start], cwd=node.folder).returncode == 1
    assert "Reason=assay: FAIL: here" in (node.folder / "drained").read_text()


class CheckedCluster(Cluster):
    """Its node n3 is listed with two GPUs, and has one."""

    def configure(self) -> None:
        super().configure()
        variables = Node(self.folder).variables | {"MOCK_CUDA_COUNT": "1"}
        settings = [
            f"{k}={v}" for k, v in variables.items() if k not in ("PATH", "SLURMD_NODENAME")
        ]
        program = script(
            self.folder / "check",
            f'[ "$SLURMD_NODENAME" = n3 ] && [ -e {self.folder}/started ] || exit 0\n'
            f"{' '.join(settings)} exec {SCRIPT} -d cuda {COPY[0]} '{COPY[1]}'",
        )
        with (self.folder / "slurm.conf").open("a") as file:
            file.write(f"HealthCheckProgram={program}\nHealthCheckInterval=1\n")


@needs_cuda
def test_slurmd_drains_a_node_that_has_lost_a_card() -> None:
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder:  # a socket's path must be short
        cluster = CheckedCluster(Path(folder))
        try:
            cluster.start()
            Path(folder, "started").touch()
            wait_until(lambda: cluster.states()[2].startswith("drain"), 30)
            assert "--expect cuda=2, but found 1" in Path(folder, "state/last.log").read_text()
        finally:
            cluster.stop()
