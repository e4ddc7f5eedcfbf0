"""Keeping the people the same as on other devices: each side merges the other's, whenever they differ."""

import io
import json
import logging
import os
import threading
from collections.abc import Sequence
from contextlib import suppress

from facerun.core.errors import FacerunError
from facerun.core.token import checked_token, web_token
from facerun.model.loaded import LoadedModel, WatchedModel
from facerun.neighbours.http import Reply, Server
from facerun.outputs.base import Output, Status
from facerun.people.backup import opened_backup
from facerun.people.sharing import MAX_BYTES, present, shared_zip, take_in

log = logging.getLogger(__name__)
ASK_S, TIMEOUT_S = 10.0, 120.0


class Peer:
    def __init__(self, url: str) -> None:
        self.server = Server("the facerun", url, timeout_s=TIMEOUT_S, max_bytes=MAX_BYTES)
        own = os.environ.get("FACERUN_SYNC_TOKEN", "").strip()
        self._token = checked_token(own, "FACERUN_SYNC_TOKEN") if own else web_token()

    def digest(self) -> str:
        with suppress(ValueError, KeyError, TypeError):
            return str(json.loads(self.ask("GET", "/api/sync").body)["digest"])
        raise FacerunError(f"What answers in place of {self.server.label} is not facerun. Check the address.")

    def ask(self, method: str, path: str, body: bytes | None = None) -> Reply:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/zip"}
        reply, label = self.server.ask(method, path, headers, body), self.server.label
        if reply.status == 401:
            raise FacerunError(
                f"The token is wrong for {label}. Set FACERUN_SYNC_TOKEN to what 'facerun token' prints there."
            )
        if reply.status != 200:
            cause = f"status {reply.status}. Check that it is this release, and the address."
            with suppress(ValueError, KeyError, TypeError):
                cause = cause if reply.status == 404 else str(json.loads(reply.body)["error"])[:300]
            raise FacerunError(f"Cannot share people with {label}: {cause}")
        return reply


class Sync(Output):
    def __init__(self, urls: Sequence[str], model: WatchedModel, keep_crops: bool) -> None:
        self._model, self._keep_crops, self._closed = model, keep_crops, False
        self._seen: LoadedModel | None = None
        self._wakes = {Peer(url): threading.Event() for url in urls}
        self._problems: dict[Peer, str | None] = dict.fromkeys(self._wakes)
        for peer in self._wakes:  # One that is offline holds up no other.
            threading.Thread(target=self._run, args=(peer,), name="sync", daemon=True).start()

    def update(self, status: Status) -> None:
        self.problem = next(filter(None, self._problems.values()), None)
        if self._seen is not self._model.current:
            self._seen = self._model.current
            for wake in self._wakes.values():
                wake.set()

    def close(self) -> None:
        self._closed = True  # A merge that the exit cuts short leaves the old state.

    def _run(self, peer: Peer) -> None:
        settled: tuple[str, str] | None = None
        while not self._closed:
            self._wakes[peer].clear()
            try:
                settled, problem = self._exchange(peer, settled), None
            except (FacerunError, OSError) as error:
                problem = str(error)
            if problem != self._problems[peer]:
                log.warning(f"{problem} Trying again." if problem else f"In step with {peer.server.label} again.")
            self._problems[peer] = problem
            self._wakes[peer].wait(ASK_S)

    def _exchange(self, peer: Peer, settled: tuple[str, str] | None) -> tuple[str, str]:
        """Return both digests as they were. They may differ for good: a sample with no crop stays on its pipeline."""
        digests = present(self._model).roster.digest, peer.digest()
        if digests[0] == digests[1] or digests == settled:
            return digests
        with opened_backup(io.BytesIO(peer.ask("GET", "/api/sync/people.zip").body), people_only=True) as theirs:
            for note in take_in(self._model, theirs, keep_crops=self._keep_crops):
                log.info("From %s: %s", peer.server.label, note)
        if (ours := present(self._model)).roster.digest != theirs.roster.digest:
            peer.ask("POST", "/api/sync", shared_zip(ours))
        return digests
