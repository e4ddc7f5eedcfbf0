from support.cameras import Stage
from support.clips import needs
from support.running import finished
from support.servers import PASSWORD, Mosquitto


def test_doctor_passes_what_works_and_says_how_to_fix_the_rest(household, tmp_path):
    needs("mosquitto")
    stage = Stage.build(tmp_path / "stage")
    with Mosquitto(tmp_path, login=True) as broker:
        options = ("doctor", "--camera", "csi", "--mqtt", broker.url, "--web")
        well = finished(*options, 0, "--model", household, env=stage.csi_env | {"FACERUN_MQTT_PASSWORD": PASSWORD})
        stage.set("unplugged")
        ill = finished(*options, broker.port, env=stage.csi_env)
    assert well.wait() == 0 and len(well.records) == 5 and all(record["ok"] for record in well.records)
    faults = {record["check"]: record["detail"] for record in ill.records if not record["ok"]}
    assert ill.wait() == 1 and faults.keys() == {"model", "camera", "broker", "web"}
    assert "facerun enroll" in faults["model"] and "no cameras available" in faults["camera"]
    assert "FACERUN_MQTT_PASSWORD" in faults["broker"] and "in use" in faults["web"]


def test_doctor_outlives_a_library_that_kills_its_process(tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").write_text("import signal; signal.raise_signal(signal.SIGKILL)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    run = finished("doctor")
    assert run.wait() == 1 and "onnxruntime does not load (Killed)" in run.records[0]["detail"]
