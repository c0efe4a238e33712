"""A loopback HTTP server with scripted responses."""

import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def make_response(body, status=200, length=True, cut=False, stall=False, headers=None):
    def send(handler):
        handler.send_response(status)
        for name, value in (headers or {}).items():
            handler.send_header(name, value)
        if length:
            handler.send_header("Content-Length", str(len(body)))
        handler.end_headers()
        with suppress(ConnectionError):
            handler.wfile.write(body[: len(body) // 2] if cut or stall else body)
        if stall:
            handler.server.closing.wait(30)

    return send


@contextmanager
def run_server(*responses, port=0, tls=None):
    """Run a server that sends `responses` in order, and then repeats the last one."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            responses[min(server.requests, len(responses)) - 1](self)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.requests, server.closing = 0, threading.Event()
    server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/archive.zip"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.closing.set()
        server.shutdown()
        server.server_close()


@contextmanager
def reserve_closed_port():
    """Yield the URL and port of a socket of ours that refuses connections."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        port = bound.getsockname()[1]
        yield f"http://127.0.0.1:{port}/archive.zip", port
