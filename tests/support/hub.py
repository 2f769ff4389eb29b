"""A model hub on the loopback interface, which serves the repositories under one folder."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0ffee" + "0" * 34


@contextmanager
def serve_hub(root):
    """Gives the hub's URL, and the list of the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            body = self.content(self.path.partition("?")[0].strip("/").split("/"))
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body or b"")

        do_HEAD = do_GET

        def content(self, parts):
            match parts:
                case ["api", "models", owner, name, *_] if (folder := root / owner / name).is_dir():
                    files = [{"rfilename": str(file.relative_to(folder))} for file in folder.rglob("*.*")]
                    return json.dumps({"id": f"{owner}/{name}", "sha": COMMIT, "siblings": files}).encode()
                case [owner, name, "resolve", _, *path] if (file := root.joinpath(owner, name, *path)).is_file():
                    return file.read_bytes()
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
