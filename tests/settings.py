"""The product's settings in a throwaway home, on whichever database, broker and storage the environment names."""

import atexit
import os
import shutil
import tempfile

from newsroom.cli import configure

configure()
os.environ["PHOTODESK_HOME"] = tempfile.mkdtemp(prefix="photodesk-test-")
atexit.register(shutil.rmtree, os.environ["PHOTODESK_HOME"], ignore_errors=True)
# No test may reach a real service.
for service in ("BLUESKY_API", "BLUESKY_CDN", "BLUESKY_PDS", "X_API", "VISION"):
    os.environ[f"PHOTODESK_{service}_URL"] = "http://127.0.0.1:9"
os.environ["PHOTODESK_JETSTREAM_URL"] = "ws://127.0.0.1:9"
# The deep analysis would double the time of every test that ranks. Those that are about it switch it on.
os.environ["PHOTODESK_DEEP"] = "off"
# Playwright keeps an event loop running, beside which Django would refuse to query.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from newsroom.settings import *  # noqa: E402, F403
from newsroom.settings import DATABASE_URL, DATABASES, HOME  # noqa: E402

# A file, not memory, so that threads and processes share it as they do in use.
DATABASES["default"]["TEST"] = {"NAME": f"test_{os.getpid()}" if DATABASE_URL else str(HOME / "test.sqlite3")}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would first list all static files
