"""Real PostgreSQL, Redis and S3 servers on free loopback ports.

`python -m tests.support.servers COMMAND...` runs a command with the environment pointing at all three.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2

S3_KEYS = {"AWS_ACCESS_KEY_ID": "local", "AWS_SECRET_ACCESS_KEY": "local", "AWS_DEFAULT_REGION": "us-east-1"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120, what="the condition", every=0.05):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"Waited {seconds} s for {what}."
        time.sleep(every)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    stop_signal = signal.SIGKILL
    user = None

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="photodesk-server-"))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder, user=self.user)
        wait_for(lambda: self.process.poll() is not None or self.ready(), what=type(self).__name__)
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def ready(self):
        return listening(self.port)


class Redis(Server):
    """It saves nothing, so it comes back empty."""

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # no orderly shutdown, so the next start recovers as from a crash
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self):
        super().__init__()
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1], shutil.which("initdb")][0]
        assert found, "PostgreSQL is not installed."
        self.programs = Path(found).resolve().parent
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["--username=photodesk", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", *options, "data"],
            cwd=self.folder,
            user=self.user,
            capture_output=True,
            check=True,
        )

    def command(self):
        # -F skips fsync, which matters only when the whole machine stops.
        return [self.programs / "postgres", "-Ddata", "-h127.0.0.1", f"-p{self.port}", "-k", "", "-N200", "-F"]

    def ready(self):
        try:
            psycopg2.connect(self.url).close()
        except psycopg2.OperationalError:
            return False
        return True

    @property
    def url(self):
        return f"postgresql://photodesk@127.0.0.1:{self.port}/postgres"


class S3(Server):
    def command(self):
        return [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(self.port)]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


def new_database(url, like=""):
    """`like` is the URL of a database to copy."""
    template = like.rpartition("/")[2] or "template1"
    name = f"site_{uuid.uuid4().hex}"
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return f"{url.rpartition('/')[0]}/{name}"


def new_bucket(url):
    """The settings that store files in a new bucket on this server."""
    import boto3

    name = uuid.uuid4().hex
    boto3.client(
        "s3", "us-east-1", endpoint_url=url, aws_access_key_id="local", aws_secret_access_key="local"
    ).create_bucket(Bucket=name)
    return {"PHOTODESK_S3_ENDPOINT": url, "PHOTODESK_S3_BUCKET": name, **S3_KEYS}


@contextmanager
def newsroom_servers():
    """The environment of a newsroom's set-up."""
    with Postgres() as postgres, Redis() as redis, S3() as s3:
        yield {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url, **new_bucket(s3.url)}


if __name__ == "__main__":
    with newsroom_servers() as environment:
        code = subprocess.call(sys.argv[1:], env={**os.environ, **environment})
    sys.exit(code)
