"""GitHub's two download hosts on the loopback interface, with faults on request."""

import io
import tarfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import unquote


def packed(files, first=()):
    """A .tar.gz laid out as GitHub's. `first` are further members, each a TarInfo with its content."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1, pax_headers={"comment": "0" * 40}) as archive:
        for member, content in [*first, *((tarfile.TarInfo(f"top/{name}"), data) for name, data in files.items())]:
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bodies = {}
        """By path."""
        self.faults = []
        """For the next requests: ("status", code, Retry-After), ("cut" or "stall", bytes), or ("body", content)."""
        self.ranges = True
        self.requests = []
        """The path and the first byte that each asked for."""
        self.closing = Event()

    def host(self, repository, commit, files):
        self.bodies[f"/archives/{repository}/tar.gz/{commit}"] = packed(files)
        self.bodies |= {f"/raw/{repository}/{commit}/{name}": content for name, content in files.items()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        github, path = self.server, unquote(self.path)
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        github.requests.append((path, start))
        fault, *details = github.faults.pop(0) if github.faults else [None]
        body = details[0] if fault == "body" else github.bodies.get(path)
        if fault == "status" or body is None:
            status, wait = details or (404, 0)
            return self.begin(status, {"Retry-After": wait, "Content-Length": 0})
        start = start if github.ranges else 0
        if start >= len(body):
            return self.begin(416, {"Content-Length": 0})
        self.begin(206 if start else 200, {"Content-Length": len(body) - start})
        with suppress(ConnectionError):
            self.wfile.write(body[start:][: details[0] if fault in ("cut", "stall") else None])
        return fault == "stall" and github.closing.wait(10)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving_github():
    with GitHub() as server:
        thread = Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()
