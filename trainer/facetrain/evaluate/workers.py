"""Where splits run: in local processes, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec

from joblib import cpu_count

from facerun.core.errors import FacerunError


@dataclass(frozen=True, slots=True)
class Workers:
    backend: str  # of joblib
    jobs: int


IN_PROCESS = Workers("loky", 1)


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    if scheduler is None:
        yield Workers("loky", min(jobs or cpu_count(), cpu_count()))
        return
    if find_spec("distributed") is None:
        raise FacerunError("--scheduler needs the dask extra. In the checkout, run: pip install '.[dask]'")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError):
        raise FacerunError(
            f"No Dask scheduler answers at {scheduler}. Give the address that it printed, as tcp://HOST:8786."
        ) from None
    with client:
        if not client.nthreads():
            raise FacerunError(
                f"The Dask scheduler at {scheduler} has no worker. Start one with: dask worker {scheduler}"
            )
        yield Workers("dask", -1)
