"""The part of the OSF API that the importer uses, on the loopback interface, with its known faults."""

import hashlib
import json
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

LONGEST_PAGE = 2


class Osf(ThreadingHTTPServer):
    """Serves a folder. The second page is refused once with 429, and each file first arrives cut short."""

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.url = root, f"http://127.0.0.1:{self.server_port}"
        self.cuts, self.refusals, self.downloads = 1, 0, Counter()

    def entry(self, path):
        place = path.relative_to(self.root).as_posix()
        if path.is_dir():
            related = {"files": {"links": {"related": {"href": f"{self.url}/list/{place}"}}}}
            return {"attributes": {"kind": "folder", "name": path.name}, "relationships": related}
        hashes = {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        return {
            "attributes": {"kind": "file", "name": path.name, "size": path.stat().st_size, "extra": {"hashes": hashes}},
            "links": {"download": f"{self.url}/download/{place}"},
        }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        _, action, place = url.path.split("/", 2)
        getattr(self, f"answer_{action}")(place, dict(parse_qsl(url.query)))

    def answer_list(self, place, query):
        osf, page = self.server, int(query.get("page", 1))
        if page == 2 and not osf.refusals:
            osf.refusals += 1
            return self.send(429, **{"Retry-After": "0"})
        paths = sorted((osf.root / place).iterdir())
        start = (page - 1) * LONGEST_PAGE
        # Without an order, every page repeats the first.
        shown = paths[start if "sort" in query else 0 :][:LONGEST_PAGE]
        following = f"{osf.url}/list/{place}?{urlencode(query | {'page': page + 1})}"
        links = {"next": following if start + LONGEST_PAGE < len(paths) else None}
        return self.send(200, json.dumps({"data": [osf.entry(path) for path in shown], "links": links}).encode())

    def answer_download(self, place, query):
        self.send(302, Location=f"{self.server.url}/storage/{place}")

    def answer_storage(self, place, query):
        self.server.downloads[place] += 1
        content = (self.server.root / place).read_bytes()
        self.send(200, content[: len(content) // 2] if self.server.downloads[place] <= self.server.cuts else content)

    def send(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(root):
    with Osf(root) as server:
        thread = Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
