"""The built wheel, away from the checkout, on a device that has neither the trainer's libraries nor onnxruntime."""

import importlib.metadata
import json
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest

from faces import ROOT

ON_A_BARE_DEVICE = """
import sys
sys.path.insert(0, "site")
sys.modules.update(dict.fromkeys(["onnxruntime", "onnx", "sklearn", "scipy", "facetrain"]))
import facerun.cli
assert "site" in facerun.cli.__file__
sys.exit(facerun.cli.main())
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as file:
        yield file


@pytest.mark.parametrize(("machine", "installed"), [("aarch64", ["1.20.1"]), ("armv7l", []), ("armv6l", [])])
def test_pip_passes_over_the_onnxruntime_that_kills_a_pi_4_and_asks_for_none_on_32_bits(
    wheel, tmp_path, machine, installed
):
    for version in ("1.19.2", "1.20.1", "1.21.0", "1.21.1"):
        with zipfile.ZipFile(tmp_path / f"onnxruntime-{version}-py3-none-any.whl", "w") as stand_in:
            about = f"onnxruntime-{version}.dist-info"
            stand_in.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: onnxruntime\nVersion: {version}\n")
            stand_in.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")
    metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("METADATA"))).decode()
    pip = (
        f"import platform, runpy; platform.machine = lambda: {machine!r}; runpy.run_module('pip', run_name='__main__')"
    )
    options = [
        "--isolated",
        "install",
        "--quiet",
        "--dry-run",
        "--ignore-installed",
        "--no-index",
        "--report",
        "-",
        "--find-links",
    ]
    needs = re.findall("Requires-Dist: (onnxruntime.*)", metadata)
    report = subprocess.run([sys.executable, "-c", pip, *options, tmp_path, *needs], check=True, capture_output=True)
    assert [one["metadata"]["version"] for one in json.loads(report.stdout)["install"]] == installed


def test_the_wheel_enrols_and_recognises_on_its_own(wheel, orl, tmp_path):
    wheel.extractall(tmp_path / "site")

    def facerun(*arguments):
        command = [sys.executable, "-c", ON_A_BARE_DEVICE, *arguments]
        output = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout
        return [json.loads(line) for line in output.splitlines()]

    facerun("enroll", "Ada", "--images", orl / "s2/1.pgm", orl / "s2/2.pgm")
    photos = facerun("--images", orl / "s2/8.pgm", orl / "s30/1.pgm")
    assert [photo["faces"][0]["name"] for photo in photos] == ["Ada", None]


def test_no_library_with_a_gpl_encoder_is_required(wheel):
    metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("METADATA"))).decode()
    for name in re.findall(r"(?m)^Requires-Dist: ([\w-]+)(?!.*extra ==)", metadata):
        assert not [file for file in importlib.metadata.files(name) if re.search("x26[45]", file.name)], name


def test_the_list_for_32_bit_systems_is_all_else_that_a_device_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = [
        *project["dependencies"],
        *project["optional-dependencies"]["mqtt"],
        *project["optional-dependencies"]["web"],
    ]
    listed = [line for line in (ROOT / "deploy/32-bit.txt").read_text().splitlines() if line[0] not in "#-"]
    assert listed == [need for need in needed if not need.startswith("onnxruntime")]
