"""The built wheel, away from the checkout, on a device that has neither the trainer's libraries nor onnxruntime."""

import json
import subprocess
import sys
import zipfile

from faces import ROOT

ON_A_BARE_DEVICE = """
import sys
sys.path.insert(0, "site")
sys.modules.update(dict.fromkeys(["onnxruntime", "onnx", "sklearn", "scipy", "facetrain"]))
import facerun.cli
assert "site" in facerun.cli.__file__
sys.exit(facerun.cli.main())
"""


def test_the_wheel_enrols_and_recognises_on_its_own(orl, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")

    def facerun(*arguments):
        command = [sys.executable, "-c", ON_A_BARE_DEVICE, *arguments]
        output = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout
        return [json.loads(line) for line in output.splitlines()]

    facerun("enroll", "Ada", "--images", orl / "s2/1.pgm", orl / "s2/2.pgm")
    photos = facerun("--images", orl / "s2/8.pgm", orl / "s30/1.pgm")
    assert [photo["faces"][0]["name"] for photo in photos] == ["Ada", None]
