"""A preview server, which only this machine can reach."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from hbench import HbenchError
from hbench_leaderboard.folder import INVENTORY

LOOPBACK = "127.0.0.1"


class FromMemory(SimpleHTTPRequestHandler):
    """A fresh build is never written, so nothing is left however the server ends."""

    def __init__(self, *request: Any, files: Mapping[str, bytes]) -> None:
        self.files = files
        super().__init__(*request)

    def send_head(self) -> BytesIO | None:
        path = unquote(urlsplit(self.path).path)
        name = (f"{path}index.html" if path.endswith("/") else path).removeprefix("/")
        if name not in self.files:
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", self.guess_type(name))
        self.end_headers()
        return BytesIO(self.files[name])


def serve_site(site: Path | Mapping[str, bytes], port: int) -> None:
    """A built folder, or the files of a build."""
    if isinstance(site, Path) and not (site / INVENTORY).is_file():
        raise HbenchError(f"{site} is not a built site. Make one with `hbench leaderboard build`.")
    handler = (
        partial(SimpleHTTPRequestHandler, directory=site) if isinstance(site, Path) else partial(FromMemory, files=site)
    )
    try:
        server = ThreadingHTTPServer((LOOPBACK, port), handler)
    except OSError as error:
        raise HbenchError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from None
    with server, suppress(KeyboardInterrupt):
        print(f"Serving http://{LOOPBACK}:{server.server_port}/ until you press Ctrl-C", flush=True)
        server.serve_forever()
