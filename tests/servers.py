"""Loopback stand-ins for a file host and for the Hub."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "a" * 40


@contextmanager
def serve(respond):
    """Serve `respond(method, path, headers, body) -> (status, content)`, and yield the address."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = unquote(urlsplit(self.path).path)
            status, content = respond(self.command, path, self.headers, body)
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            if status == 404:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = do_PUT = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Hub:
    """Repositories in memory. Only `TOKEN` may write."""

    TOKEN = "hf_loopbackOnlySecret"

    def __init__(self):
        self.files, self.private = {}, {}
        self.address, self.refuse_commits = None, False

    def respond(self, method, path, headers, body):
        if path == "/api/validate-yaml":
            return 200, {}
        if path == "/api/repos/create":
            if headers.get("Authorization") != f"Bearer {self.TOKEN}":
                return 401, {"error": "Invalid token"}
            request = json.loads(body)
            name = f"{request.get('organization') or 'someone'}/{request['name']}"
            status = 409 if name in self.files else 200
            self.files.setdefault(name, {})
            self.private.setdefault(
                name, bool(request.get("private") or request.get("visibility") == "private")
            )
            return status, {"url": f"{self.address}/{name}"}
        match = re.fullmatch(
            r"(?:/api)?(?:/models|/datasets)?/([^/]+/[^/]+)/?([^/]*)/?[^/]*/?(.*)", path
        )
        if not match or match[1] not in self.files:
            return 404, {}
        name, action, file = match.groups()
        files = self.files[name]
        listing = [
            {"type": "file", "path": p, "size": len(c), "oid": COMMIT} for p, c in files.items()
        ]
        if action in ("", "revision"):
            siblings = [{"rfilename": p} for p in files]
            return 200, {
                "id": name,
                "sha": COMMIT,
                "private": self.private[name],
                "siblings": siblings,
            }
        if action == "resolve" and file in files:
            return 200, files[file]
        if action == "tree" and not file:
            return 200, listing
        if action == "paths-info":
            return 200, [entry for entry in listing if entry["path"] in unquote(body.decode())]
        if action == "preupload":
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return 200, {"files": [{"path": f["path"], **mode} for f in json.loads(body)["files"]]}
        if action == "commit":
            if self.refuse_commits:
                return 400, {"error": "Refused"}
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            return 200, {"commitUrl": f"{self.address}/{name}/commit/{COMMIT}", "commitOid": COMMIT}
        return 404, {}
