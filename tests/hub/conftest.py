"""A Hub on the loopback address: as much of its API as uploading and `load_dataset` use."""

import base64
import hashlib
import json
import os
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

TOKEN = "hf_for_tests"
ONLY_LOOPBACK = """
import sys
def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise SystemExit(f"A client asked for the host {arguments[0]}")
sys.addaudithook(refuse_other_hosts)
"""


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.revisions = {}
        """By repository and revision, the files."""
        self.large = {}
        self.downloads = []
        """Each file that was sent, with the header that authorised it."""

    def commit(self, repo, files):
        revision = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        self.revisions[repo, revision] = self.revisions[repo, "main"] = files
        return revision


class Handler(BaseHTTPRequestHandler):
    ROUTES = (
        ("POST", "/api/repos/create", "create"),
        ("POST", "/api/validate-yaml", "validate"),
        ("POST", "/api/datasets/(.+)/preupload/main", "preupload"),
        ("POST", r"/datasets/.+\.git/info/lfs/objects/batch", "batch"),
        ("PUT", "/large/(.+)", "store"),
        ("POST", "/api/datasets/(.+)/commit/main", "commit"),
        ("POST", "/api/datasets/(.+)/paths-info/(.+)", "paths"),
        ("GET", "/api/datasets/(.+)/tree/([^/]+)/?(.*)", "tree"),
        ("GET", "/api/datasets/([^/]+/[^/]+)(?:/revision/(.+))?", "info"),
        ("GET HEAD", "/datasets/(.+)/resolve/([^/]+)/(.+)", "resolve"),
    )

    def route(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for methods, pattern, name in self.ROUTES:
            if self.command in methods and (match := re.fullmatch(pattern, unquote(urlsplit(self.path).path))):
                if name in ("create", "commit") and self.headers["Authorization"] != f"Bearer {TOKEN}":
                    return self.reply({"error": "No right to write"}, 403)
                return getattr(self, name)(*match.groups())
        return self.reply({}, 404)

    do_GET = do_HEAD = do_POST = do_PUT = route

    def log_message(self, *_):
        pass

    def reply(self, content, status=200, headers=()):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for header in (("Content-Length", len(content)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    def create(self):
        repo = "{organization}/{name}".format(**json.loads(self.body))
        self.server.revisions.setdefault((repo, "main"), {})
        self.reply({"url": f"{self.server.url}/datasets/{repo}"})

    def validate(self):
        self.reply({})

    def preupload(self, repo):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path == "media.parquet" else "regular" for path in paths}
        self.reply({"files": [{"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes.items()]})

    def batch(self):
        objects = json.loads(self.body)["objects"]
        links = [o | {"actions": {"upload": {"href": f"{self.server.url}/large/{o['oid']}"}}} for o in objects]
        self.reply({"objects": links})

    def store(self, digest):
        self.server.large[digest] = self.body
        self.reply({})

    def commit(self, repo):
        files = dict(self.server.revisions[repo, "main"])
        for line in map(json.loads, self.body.splitlines()[1:]):
            value = line["value"]
            if line["key"] == "deletedFile":
                del files[value["path"]]
            else:
                files[value["path"]] = self.server.large.get(value.get("oid")) or base64.b64decode(value["content"])
        revision = self.server.commit(repo, files)
        self.reply({"commitOid": revision, "commitUrl": f"{self.server.url}/datasets/{repo}/commit/{revision}"})

    def entries(self, repo, revision):
        found = {}
        for path, content in self.server.revisions[repo, revision].items():
            parts = path.split("/")
            for folder in ("/".join(parts[:depth]) for depth in range(1, len(parts))):
                found[folder] = {"type": "directory", "path": folder, "oid": "0"}
            found[path] = {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
        return found

    def paths(self, repo, revision):
        wanted = parse_qs(self.body.decode())["paths"]
        self.reply([entry for path, entry in self.entries(repo, revision).items() if path in wanted])

    def tree(self, repo, revision, folder):
        deep = "recursive=true" in self.path.lower()
        entries = self.entries(repo, revision).items()
        self.reply([e for p, e in entries if (p.startswith(folder) if deep else p.rpartition("/")[0] == folder)])

    def info(self, repo, revision):
        self.reply({"id": repo, "sha": revision})

    def resolve(self, repo, revision, path):
        if self.command == "GET":
            self.server.downloads.append((path, self.headers["Authorization"]))
        content = self.server.revisions[repo, revision].get(path)
        headers = [("X-Repo-Commit", revision)]
        if content is None:
            return self.reply(b"", 404, [*headers, ("X-Error-Code", "EntryNotFound")])
        return self.reply(content, headers=[*headers, ("ETag", hashlib.sha1(content).hexdigest())])


@pytest.fixture(scope="module")
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def at_the_hub(hub, monkeypatch):
    """Points this process's client at the mock, with the tests' token, and at no other host."""
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    # The client makes its address for files when it is imported.
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    connect = socket.create_connection

    def to_loopback(address, *arguments, **options):
        assert address[0] == "127.0.0.1"
        return connect(address, *arguments, **options)

    monkeypatch.setattr(socket, "create_connection", to_loopback)
    hub.downloads.clear()


@pytest.fixture(scope="module")
def with_clients(hub, tmp_path_factory, shared_home):
    """Runs code in a new process, since the Hub's clients read their address when they are imported."""
    folder = tmp_path_factory.mktemp("clients")
    variables = {"HF_ENDPOINT": hub.url, "HF_HOME": str(folder), "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": "1"}
    variables |= {"HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_DISABLE_TELEMETRY": "1", "USE_TORCH": "0"}

    def run(code, *arguments):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        command = [sys.executable, "-c", ONLY_LOOPBACK + code, *map(str, arguments)]
        done = subprocess.run(command, env=inherited | variables, cwd=folder, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run
