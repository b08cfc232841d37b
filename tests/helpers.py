"""Other processes, and loopback servers."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "longdoc_sentiment"]


def read(path, **options):
    from longdoc_sentiment.data.options import ReadOptions
    from longdoc_sentiment.sources.opening import open_table

    return list(open_table(path, ReadOptions(**options)).rows())


def counting(monkeypatch, owner, name, stop_at=None):
    """The arguments of each call of a method. With `stop_at`, that call is interrupted."""
    calls, original = [], getattr(owner, name)

    def counted(self, *args, **kwargs):
        calls.append(args)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return original(self, *args, **kwargs)

    monkeypatch.setattr(owner, name, counted)
    return calls


def run(*command, env=None, **options):
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        timeout=400,
        **options,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def without_package(code, **options):
    """Runs code where this package cannot be imported, and returns the JSON on its last line of output."""
    guard = "import sys; sys.modules['longdoc_sentiment'] = None\n"
    return json.loads(run(sys.executable, "-c", guard + code, **options).stdout.splitlines()[-1])


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def in_two_processes(*arguments, program=("-m", "longdoc_sentiment")):
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    address = ["--main_process_ip=127.0.0.1", f"--main_process_port={free_port()}"]
    env = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "CUDA_VISIBLE_DEVICES": ""}
    return run(*launch, *address, *program, *arguments, env=env)


@contextlib.contextmanager
def serving(respond):
    """`respond(method, path, body, headers)` gives a status, a body and, if it likes, headers."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content, *headers = respond(self.command, self.path, body, self.headers)
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **(headers[0] if headers else {})}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = do_PUT = do_CONNECT = answer

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
