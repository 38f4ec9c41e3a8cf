"""A device that should be there and is not ends in status 3. One that is left out on purpose, or a
driver without its card, does not. The mock CUDA driver lists cards at buses 08 and 09."""

import json
import subprocess
from pathlib import Path

import pytest

from conftest import BUILD, MOCK_CUDA, Assay, needs_cuda

NO_DEVICE = {"MOCK_CUDA_INIT": "100"}
NO_DRIVER = {"LD_LIBRARY_PATH": ""}
VGA, COMPUTE, BRIDGE, ACCELERATOR = 0x030000, 0x030200, 0x068000, 0x120000
needs_opencl = pytest.mark.skipif(
    not (BUILD / "tests/libfault_layer.so").exists(), reason="this build has no OpenCL backend"
)


class Machine:
    """The files by which Linux tells of its cards."""

    def __init__(self, assay: Assay) -> None:
        self.assay, self.root = assay, assay.directory / "root"
        assay.environment.pop("CUDA_VISIBLE_DEVICES", None)
        assay.environment.update(
            ASSAY_FSROOT=str(self.root), LD_LIBRARY_PATH=str(MOCK_CUDA), ASSAY_CUBLAS="/no/cublas"
        )
        self.mount_dev("devtmpfs")

    def write(self, name: str, text: str = "") -> Path:
        path: Path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def mount_dev(self, kind: str) -> None:
        self.write("proc/self/mounts", f"proc /proc proc rw 0 0\nudev /dev {kind} rw 0 0\n")

    def plug(self, bus: int, driver: str = "", kind: int = COMPUTE, vendor: int = 0x10DE) -> None:
        folder = f"sys/bus/pci/devices/0000:{bus:02x}:00.0"
        self.write(f"{folder}/vendor", f"{vendor:#06x}\n")
        self.write(f"{folder}/class", f"{kind:#08x}\n")
        if driver:
            (self.root / folder / "driver").symlink_to(f"../../../bus/pci/drivers/{driver}")

    def register(self, bus: int, node: bool = True, excluded: str = "No") -> None:
        facts = f"Model: \t\t H100\nDevice Minor: \t {bus}\nGPU Excluded:\t {excluded}\n"
        self.write(f"proc/driver/nvidia/gpus/0000:{bus:02x}:00.0/information", facts)
        if node:
            self.write(f"dev/nvidia{bus}")

    def add_cards(self, *buses: int, node: bool = True) -> None:
        for bus in buses:
            self.plug(bus, "nvidia")
            self.register(bus, node)

    def broken(self, backend: str = "cuda", **variables: str) -> str:
        """The reasons, which must agree with the exit status."""
        with self.assay.start("devices", "--json", **variables) as process:
            found = json.loads(process.communicate()[0])
        reasons = dict.fromkeys(("cpu", "cuda", "opencl"), "")
        for each in found["absences"]:
            reasons[each["backend"]] += each["reason"] if each["broken"] else ""
        assert process.returncode == (3 if any(reasons.values()) else 0)
        return reasons[backend]


@pytest.fixture
def machine(assay: Assay) -> Machine:
    return Machine(assay)


def library(path: Path, source: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    words = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", str(path)]
    subprocess.run(words, input=source, text=True, check=True)
    return path


@needs_cuda
@pytest.mark.parametrize("driver", [NO_DEVICE, NO_DRIVER, {"MOCK_CUDA_INIT": "34"}])
def test_a_variable_that_names_a_card(machine: Machine, driver: dict[str, str]) -> None:
    assert not machine.broken(**driver)
    for named in ("0", "GPU-a0a0a0a0", "MIG-a0a0a0a0", "1,-1"):
        assert "names 1 card" in machine.broken(CUDA_VISIBLE_DEVICES=named, **driver)
    machine.add_cards(8)
    for none in ("", "-1", "NoDevFiles", "-1,0"):
        assert not machine.broken(CUDA_VISIBLE_DEVICES=none, **driver)
    assert "0000:08:00.0" in machine.broken(**driver)


@needs_cuda
def test_a_variable_that_names_more_cards_than_are_left(machine: Machine) -> None:
    machine.add_cards(7, 8, 9)
    assert not machine.broken(CUDA_VISIBLE_DEVICES="1,2")
    assert "names 3 cards" in machine.broken(CUDA_VISIBLE_DEVICES="0,1,2")


@needs_cuda
def test_the_others_do_not_pass_for_it(machine: Machine) -> None:
    words = ["check", "--case", "a; a=f32[7]"]
    machine.add_cards(8, 9)
    machine.assay(*words, "-d", "cuda")
    machine.register(7)  # it has fallen off the bus
    assert "0000:07:00.0" in machine.assay(*words, "-d", "cuda", status=3).stdout
    machine.assay(*words, "-d", "cuda:0")


@needs_cuda
def test_the_stub_in_front_of_a_driver(machine: Machine, tmp_path: Path) -> None:
    cache = (BUILD / "CMakeCache.txt").read_text().split("ASSAY_CUDA_INCLUDE_DIR:PATH=")[1]
    stub = Path(cache.splitlines()[0], "../lib64/stubs/libcuda.so")
    (tmp_path / "libcuda.so.1").symlink_to(stub)
    assert not machine.broken(LD_LIBRARY_PATH=f"{tmp_path}:{MOCK_CUDA}", **NO_DEVICE)
    reason = machine.broken(LD_LIBRARY_PATH=f"{tmp_path}:{MOCK_CUDA}")
    assert f"stub, and hides the driver {MOCK_CUDA}/libcuda.so.1" in reason


@needs_cuda
@pytest.mark.parametrize(
    ("driver", "kind", "counts"),
    [
        ("", COMPUTE, True),
        ("", VGA, True),
        ("nouveau", COMPUTE, True),
        ("nouveau", VGA, False),
        ("vfio-pci", COMPUTE, False),
        ("", BRIDGE, False),
    ],
)
def test_a_third_card_on_the_bus(machine: Machine, driver: str, kind: int, counts: bool) -> None:
    machine.add_cards(8, 9)
    machine.plug(10, driver, kind)
    reason = machine.broken()
    assert ("0000:0a:00.0" in reason, "0000:08" in reason) == (counts, False)


@needs_cuda
def test_nouveau_in_the_place_of_an_installed_driver(machine: Machine) -> None:
    machine.plug(8, "nouveau", VGA)
    assert not machine.broken(**NO_DRIVER)
    assert "has the kernel driver nouveau" in machine.broken(**NO_DEVICE)


@needs_cuda
def test_a_container_answers_only_for_its_own_cards(machine: Machine) -> None:
    machine.add_cards(6, 7, node=False)
    assert machine.broken(**NO_DRIVER)
    machine.mount_dev("tmpfs")
    machine.plug(5)
    assert not machine.broken(**NO_DRIVER)
    machine.add_cards(8, 9)
    machine.register(10, excluded="Yes")
    assert not machine.broken()
    machine.write("dev/nvidia7")
    assert "0000:07:00.0" in machine.broken()


@needs_cuda
def test_a_sandbox_that_has_only_dev(machine: Machine) -> None:
    for name in ("nvidia3", "nvidia5", "nvidiactl", "nvidia-uvm"):
        machine.write(f"dev/{name}")
    assert not machine.broken()
    machine.write("dev/nvidia6")
    assert "/dev has 3 NVIDIA cards" in machine.broken()


@needs_opencl
def test_pocl_without_a_cache(machine: Machine) -> None:
    for name in ("XDG_CACHE_HOME", "POCL_CACHE_DIR"):
        machine.assay.environment.pop(name, None)
    assert "POCL_CACHE_DIR" in machine.broken("opencl", HOME="/dev/null/home")
    words = ["check", "--case", "a; a=f32[7]"]
    machine.assay(*words, status=3, HOME="/dev/null/home", **NO_DRIVER)
    machine.assay(*words, "-d", "cpu", HOME="/dev/null/home")


@needs_opencl
def test_pocl_that_is_turned_off(machine: Machine) -> None:
    assert not machine.broken("opencl", POCL_DEVICES="none")


@needs_opencl
@pytest.mark.parametrize(
    ("name", "vendor", "kind"),
    [
        ("libnvidia-opencl.so.1", 0x10DE, COMPUTE),
        ("libamdocl64.so", 0x1002, ACCELERATOR),
        ("libigdrcl.so", 0x8086, COMPUTE),
    ],
)
def test_a_gpu_driver_that_offers_nothing(
    machine: Machine, name: str, vendor: int, kind: int
) -> None:
    driver = library(machine.assay.directory / "lib" / name, "int nothing;")
    folder = machine.write("vendors/gpu.icd", f"{driver}\n").parent
    machine.plug(1, "other", VGA, 0x8086)
    assert not machine.broken("opencl", OCL_ICD_VENDORS=str(folder))
    machine.plug(2, "", kind, vendor)
    assert "0000:02:00.0" in machine.broken("opencl", OCL_ICD_VENDORS=str(folder))


@needs_opencl
def test_a_platform_that_lists_one_card_of_two(faulty: Assay) -> None:
    machine = Machine(faulty)
    faulty.environment["FAULT"] = "named_nvidia"
    machine.add_cards(8)
    faulty("devices", "-d", "opencl:nvidia")
    machine.add_cards(9)
    assert "shows only 1" in faulty("devices", "-d", "opencl:nvidia", status=3).stdout
    faulty("devices", "-d", "opencl:0")


def test_a_compiler_that_is_there_and_does_not_run(machine: Machine) -> None:
    compiler = machine.write("cc", "#!/no/interpreter\n")
    compiler.chmod(0o755)
    assert "does not run" in machine.broken("cpu", ASSAY_CC=str(compiler))
