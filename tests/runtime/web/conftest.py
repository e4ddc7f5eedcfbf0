import pytest

from support.cameras import Stage
from support.running import Running, wait_for


@pytest.fixture
def stage(tmp_path):
    return Stage.build(tmp_path / "stage")


@pytest.fixture
def serve(household, stage):
    return lambda **env: Running("--model", household, "--camera", "csi", "--web", "0", env=stage.csi_env | env)


@pytest.fixture
def run(serve):
    with serve() as run:
        wait_for(lambda: run.state()["health"]["frames"])
        yield run
        assert run.stop() == 0 and not run.said("Traceback")
