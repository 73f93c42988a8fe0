"""A preview server, which only this machine can reach."""

from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from hbench import HbenchError
from hbench_leaderboard.folder import INVENTORY

LOOPBACK = "127.0.0.1"


def serve_site(site: Path, port: int) -> None:
    if not (site / INVENTORY).is_file():
        raise HbenchError(f"{site} is not a built site. Make one with `hbench leaderboard build`.")
    try:
        server = ThreadingHTTPServer((LOOPBACK, port), partial(SimpleHTTPRequestHandler, directory=str(site)))
    except OSError as error:
        raise HbenchError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from None
    with server, suppress(KeyboardInterrupt):
        print(f"Serving http://{LOOPBACK}:{server.server_port}/ until you press Ctrl-C", flush=True)
        server.serve_forever()
