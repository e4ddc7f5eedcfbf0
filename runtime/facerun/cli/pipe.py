"""Standard output and error, written by a thread of their own so that a stalled reader holds nothing up."""

import os
import threading
from collections import deque

MAX_LINES, LAST_WAIT_S = 2000, 1.0


class Pipe:
    def __init__(self, handle: int) -> None:
        self.dropped, self.is_broken = 0, False
        self._handle, self._changed = handle, threading.Condition()
        self._lines: deque[bytes] = deque()  # The first is being written.
        threading.Thread(target=self._drain, name="pipe", daemon=True).start()

    def write(self, text: str) -> None:
        """Never waits. When too much is pending, the oldest goes."""
        with self._changed:
            if len(self._lines) > MAX_LINES:
                del self._lines[1]
                self.dropped += 1
            self._lines.append(text.encode(errors="backslashreplace"))
            self._changed.notify_all()

    def wait(self, patient_until: threading.Event, pending: int = 0) -> None:
        """Wait for the reader to leave no more than `pending` lines; once the event is set, only for a moment."""
        with self._changed:
            while not self._changed.wait_for(lambda: len(self._lines) <= pending, LAST_WAIT_S):
                if patient_until.is_set():
                    return

    def _drain(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._lines)
                data = self._lines[0]
            try:
                while data:  # Not through sys.stdout, whose lock would hang the exit.
                    data = data[os.write(self._handle, data) :]
            except OSError:
                self.is_broken = True
            with self._changed:
                self._lines.popleft()
                self._changed.notify_all()
