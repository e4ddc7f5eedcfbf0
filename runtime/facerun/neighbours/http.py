"""Asking another program over HTTP. It follows no redirect and uses no proxy, so a login goes nowhere else."""

import http.client
import ssl
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from facerun.core.errors import FacerunError


class UnreachableError(FacerunError):
    pass


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Server:
    def __init__(
        self, what: str, url: str, *, timeout_s: float, max_bytes: int, certificate: Path | None = None
    ) -> None:
        self.url, self._timeout_s, self._max_bytes = urlsplit(url), timeout_s, max_bytes
        self.label = f"{what} at {self.url.netloc.rpartition('@')[2]}"  # safe to show
        self._tls = None
        if self.url.scheme == "https":
            try:
                self._tls = ssl.create_default_context(cafile=certificate)
            except OSError:
                raise FacerunError(f"{certificate} is missing or not a PEM certificate. Check the path.") from None
            if certificate:  # It is this server's own, and Frigate's is made out to no host.
                self._tls.check_hostname = False
                self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT

    def ask(self, method: str, path: str, headers: Mapping[str, str], body: bytes | None = None) -> Reply:
        host, port = self.url.hostname or "", self.url.port
        if self._tls:
            connection: http.client.HTTPConnection
            connection = http.client.HTTPSConnection(host, port, timeout=self._timeout_s, context=self._tls)
        else:
            connection = http.client.HTTPConnection(host, port, timeout=self._timeout_s)
        try:
            with closing(connection):
                connection.request(method, self.url.path + path, body, dict(headers))
                response = connection.getresponse()
                data = response.read(self._max_bytes + 1)
        except ssl.SSLCertVerificationError as error:
            raise UnreachableError(
                f"The certificate of {self.label} is not trusted ({error.verify_message.rstrip('.')})."
            ) from None
        except (OSError, http.client.HTTPException, ValueError) as error:
            cause = (getattr(error, "strerror", None) or "no answer").lower()
            raise UnreachableError(
                f"Cannot reach {self.label} ({cause}). Check that it runs, and its address."
            ) from None
        if len(data) > self._max_bytes:
            raise UnreachableError(f"{self.label} sent more than the limit of {self._max_bytes // 10**6} MB.")
        return Reply(response.status, response.headers, data)
