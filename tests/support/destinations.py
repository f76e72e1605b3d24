"""Real SFTP, FTPS and webhook servers on loopback, each from another library than the product's client."""

import asyncio
import base64
import logging
import subprocess
import threading
from contextlib import contextmanager

import asyncssh
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer
from standardwebhooks import Webhook

from newsroom.models.sending import Destination
from newsroom.sending import destinations
from tests.support.webserver import WebServer

USER, PASSWORD = "desk", "a password for the ingest"
SECRET = "whsec_" + base64.b64encode(b"a secret that signs pictures").decode()
CLIENT_KEY = asyncssh.generate_private_key("ssh-ed25519")

logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())


@contextmanager
def folder(root):
    yield {"folder": str(root)}


@contextmanager
def sftp(root):
    class Login(asyncssh.SSHServer):
        password_auth_supported = public_key_auth_supported = lambda self: True

        def validate_password(self, username, password):
            return (username, password) == (USER, PASSWORD)

        def validate_public_key(self, username, key):
            return key == CLIENT_KEY.convert_to_public()

    async def listen():
        keys = [asyncssh.generate_private_key("ssh-ed25519")]
        files = lambda channel: asyncssh.SFTPServer(channel, chroot=bytes(root.parent))  # noqa: E731
        return await asyncssh.listen("127.0.0.1", 0, server_host_keys=keys, server_factory=Login, sftp_factory=files)

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(listen(), loop).result()
    yield {"address": f"127.0.0.1:{server.get_port()}", "folder": root.name, "username": USER, "secret": PASSWORD}
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)


@contextmanager
def ftps(root):
    """Its certificate is left beside its folder."""
    key, certificate = root.parent / "key.pem", root.parent / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)

    class Handler(TLS_FTPHandler):
        authorizer, certfile, keyfile = DummyAuthorizer(), str(certificate), str(key)
        tls_control_required = tls_data_required = True
        masquerade_address = "127.0.0.2"  # nothing listens there, and no client should believe it
        auth_failed_timeout = 0.01

    Handler.authorizer.add_user(USER, PASSWORD, str(root.parent), "elradfmw")
    server, stop = FTPServer(("127.0.0.1", 0), Handler, IOLoop()), threading.Event()

    def serve():
        while not stop.is_set():
            server.ioloop.loop(0.01, blocking=False)
        server.close_all()

    threading.Thread(target=serve, daemon=True).start()
    yield {"address": f"ftps://{USER}@127.0.0.1:{server.address[1]}/{root.name}", "secret": PASSWORD}
    stop.set()


@contextmanager
def webhook(root):
    """It keeps each picture whose signature holds."""

    def receive(request):
        message = Webhook(SECRET).verify(request.body, dict(request.headers))
        if message["type"] == "picture.sent":
            (root / message["data"]["file"]).write_bytes(base64.b64decode(message["data"]["content"]))
        return 204, b""

    with WebServer({"/in": receive}) as server:
        yield {"address": f"{server.url}/in", "secret": SECRET}


KINDS = {server.__name__: server for server in (folder, sftp, ftps, webhook)}


@contextmanager
def running(kind, parent):
    """A destination, and the folder in which its files end."""
    root = parent / kind
    root.mkdir()
    with KINDS[kind](root) as values:
        yield destinations.save(Destination(kind=kind), {"name": kind.upper(), **values}, "http://desk.test"), root
