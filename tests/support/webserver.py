"""A real HTTP server on a free loopback port, whose replies a test writes as functions."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        address = urlsplit(self.path)
        self.route, self.lists = address.path, parse_qs(address.query)
        self.query = {name: values[0] for name, values in self.lists.items()}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(Seen(self))
        route = self.server.routes.get(self.route, (404, {"error": "Record not found"}))
        with suppress(OSError):
            reply = route(self) if callable(route) else route
            if reply is None:  # the route wrote to the socket itself
                self.close_connection = True
            else:
                self.reply(*(reply if isinstance(reply, tuple) else (200, reply)))

    do_POST = do_GET

    def reply(self, status, body=b"", headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Seen:
    """A copy of one request: its handler goes on to serve the next on the same connection."""

    def __init__(self, request):
        for name in ("route", "query", "lists", "headers", "body", "client_address"):
            setattr(self, name, getattr(request, name))


class WebServer(ThreadingHTTPServer):
    """`routes` maps a path to a reply or to a function of the request: a body, or (status, body[, headers])."""

    request_queue_size = 64

    def __init__(self, routes=(), tls=None):
        super().__init__(("127.0.0.1", 0), Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes, self.seen = dict(routes), []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def requests(self, route):
        return [request for request in self.seen if request.route == route]

    def handle_error(self, request, client_address):
        pass

    def __exit__(self, *args):
        self.shutdown()
        self.server_close()
