"""Serves the page. It only reads, and has no other address."""

import ipaddress
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import BoundedSemaphore
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pig_weight_ros.errors import InputError
from pig_weight_ros.herd.database import reading
from pig_weight_ros.herd.page import render_page
from pig_weight_ros.settings import HerdSettings

_AT_ONCE = 16
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class PageServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, host: str, port: int, path: Path, settings: HerdSettings, unit: str) -> None:
        self.path, self.settings, self.unit = path, settings, unit
        self.places = BoundedSemaphore(_AT_ONCE)
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise InputError(
                f"cannot serve on {host}:{port}: {error.strerror}; choose another --port or --host"
            ) from error
        self.local = ipaddress.ip_address(str(self.server_address[0])).is_loopback


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 10

    def do_GET(self) -> None:
        status, text = self._answer()
        body = text.encode()
        kind = "html" if status == HTTPStatus.OK else "plain"
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", f"text/{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Content-Security-Policy", _POLICY)
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, format: str, *args: Any) -> None:
        """A page that reloads itself would fill the log."""

    def _answer(self) -> tuple[HTTPStatus, str]:
        path, _, query = self.path.partition("?")
        asked = dict(parse_qsl(query))
        unit = asked.get("unit", self.server.unit)
        if self.server.local and not _is_local(self.headers.get("Host", "localhost")):
            # Or any web site could read the herd, by pointing a name of its own at this machine.
            return HTTPStatus.FORBIDDEN, "Open this page as localhost, or serve it with --host."
        if path != "/":
            return HTTPStatus.NOT_FOUND, "The page is at /."
        if unit not in ("kg", "lb"):
            return HTTPStatus.BAD_REQUEST, "The unit is kg or lb."
        if not self.server.places.acquire(blocking=False):
            return HTTPStatus.SERVICE_UNAVAILABLE, "Too many requests at once; try again."
        try:
            with reading(self.server.path) as db:
                chosen = asked.get("pen"), asked.get("animal")
                return HTTPStatus.OK, render_page(db, self.server.settings, unit, *chosen)
        except (InputError, OSError) as error:
            return HTTPStatus.SERVICE_UNAVAILABLE, str(error)
        finally:
            self.server.places.release()


def _is_local(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
