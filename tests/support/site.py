"""Photodesk as its users run it: real processes in a home of their own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import httpx

from tests.support.servers import Redis, free_port, new_bucket, new_database, wait_for

PASSWORD = "a password for tests"
COMMAND = str(Path(sys.executable).with_name("photodesk"))
SQLITE = "photodesk.sqlite3"


class Site:
    """On servers of the kinds that the environment names, with a database, broker and bucket to itself.

    Keywords are environment variables, and an empty one means the default: `DATABASE_URL=""` is SQLite.
    Its database is a copy of a migrated one, unless it is to be `new`.
    """

    def __init__(self, folder, new=False, **variables):
        self.folder, self.home = Path(folder), Path(folder) / "home"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.stack = ExitStack()
        self.env = {**os.environ, "PHOTODESK_HOME": str(self.home), **variables}
        self.env.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)
        inherited = {name for name, value in os.environ.items() if value} - variables.keys()
        if "DATABASE_URL" in inherited:
            self.env["DATABASE_URL"] = new_database(url := self.env["DATABASE_URL"], "" if new else _migrated(url))
        elif not (new or self.env.get("DATABASE_URL") or (self.home / SQLITE).exists()):
            self.home.mkdir(exist_ok=True)
            shutil.copy(_migrated(""), self.home / SQLITE)
        if "REDIS_URL" in inherited:
            self.env["REDIS_URL"] = self.stack.enter_context(Redis()).url
        if "PHOTODESK_S3_BUCKET" in inherited:
            self.env.update(new_bucket(self.env["PHOTODESK_S3_ENDPOINT"]))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stack.close()

    def run(self, *arguments, check=True, **options):
        done = subprocess.run([COMMAND, *map(str, arguments)], env=self.env, capture_output=True, text=True, **options)
        assert not (check and done.returncode), done.stderr
        return done

    def rank(self, *arguments, **options):
        return [
            json.loads(line) for line in self.run("rank", *arguments, "--format=jsonl", **options).stdout.splitlines()
        ]

    def ask(self, code):
        """Run Python with the models imported, and return what it leaves in `answer`."""
        script = f"import json\nanswer = None\n{code}\nprint(json.dumps(answer, default=str))"
        return json.loads(self.run("shell", "--command", script).stdout.splitlines()[-1])

    def spawn(self, *arguments, prefix=(), **variables):
        """Start a command, whose whole process group is killed at the end. Its output goes to `log`."""
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                [*prefix, COMMAND, *map(str, arguments)],
                env={**self.env, **variables},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.stack.callback(kill, process)
        return process

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def start(self, command="start", **options):
        """Serve, and wait for the link that is printed, which becomes `link`."""
        seen = len(self.log) if (self.folder / "log").exists() else 0
        process = self.spawn(command, "--port", self.port, **options)

        def link():
            assert process.poll() is None, self.log
            return re.search(r"https?://\S+/(join/\S+|sign-in/)", self.log[seen:])

        self.link = wait_for(link, what="the link")[0]
        return process

    def client(self, timeout=120, **options):
        """An HTTP client that waits for a busy machine, where a web process can take many seconds to start."""
        # There is no TLS, and loading the certificates for each client is slow.
        client = httpx.Client(base_url=self.url, timeout=timeout, verify=False, trust_env=False, **options)
        return self.stack.enter_context(client)

    def join(self, name="admin", link=None):
        """An HTTP client signed in to the account that a link makes; by default, the first admin's."""
        client = self.client()
        client.get(link or self.link).raise_for_status()
        form = {"username": name, "password1": PASSWORD, "password2": PASSWORD}
        reply = client.post(link or self.link, data={**form, "csrfmiddlewaretoken": client.cookies["csrftoken"]})
        assert reply.status_code == 302, reply.text
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client


@cache
def _migrated(server):
    """The URL of a migrated database on this PostgreSQL server or, for "", the path of such an SQLite file."""
    home = Path(os.environ["PHOTODESK_HOME"]) / "migrated"
    url = server and new_database(server)
    env = {**os.environ, "PHOTODESK_HOME": str(home), "DATABASE_URL": url}
    code = "from newsroom.operations.migrating import migrate; migrate()"
    subprocess.run([COMMAND, "shell", "--no-imports", "--command", code], env=env, check=True)
    return url or home / SQLITE


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
