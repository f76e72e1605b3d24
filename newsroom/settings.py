"""One code path, two set-ups: SQLite and a folder by default, or PostgreSQL, Redis and S3."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from newsroom.core import environment, logs

ROOT = Path(__file__).resolve().parents[1]
HOME = environment.home()
SECRET_KEY = environment.secret_key(HOME)
DEBUG = False
MAX_JOBS = 24  # unless more are asked for, since each has a database connection
JOBS = environment.number("PHOTODESK_JOBS", min(environment.cores(), MAX_JOBS))
DEEP = environment.switch("PHOTODESK_DEEP", True)
LEASE_SECONDS = environment.number("PHOTODESK_LEASE_SECONDS", 60)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "ranking",
    "newsroom",
    "annotation",
]
MIDDLEWARE = [
    "newsroom.core.proxy.ProxyMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "newsroom.accounts.once.AnswerMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "newsroom.accounts.access.AccessMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "newsroom.accounts.once.OnceMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "newsroom.gallery.redirects.MergedEntryMiddleware",
    "newsroom.core.errors.RefusalMiddleware",
]
CSRF_FAILURE_VIEW = "newsroom.accounts.views.sessions.out_of_date"
# The outermost package joins the URLs, so that imports keep running one way.
ROOT_URLCONF = "annotation.site"
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Pages. A checkout keeps them at its top; a wheel carries them inside the newsroom package.
IN_CHECKOUT = not (ROOT / "newsroom" / "templates").is_dir()
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"] if IN_CHECKOUT else [],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ROOT / "static"] if IN_CHECKOUT else []
WHITENOISE_USE_FINDERS = True

# Data.
DATABASES: dict[str, Any]
if DATABASE_URL := environment.address("DATABASE_URL", "postgresql", "postgres"):
    DATABASES = {"default": dj_database_url.parse(DATABASE_URL)}
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
else:
    DATABASES = {
        "default": {
            "ENGINE": "newsroom.core.sqlite",
            "NAME": HOME / "photodesk.sqlite3",
            "OPTIONS": {
                # A deferred transaction that later writes fails at once, where an immediate one waits its turn.
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-16000",
            },
        }
    }
DATABASES["default"].update(CONN_MAX_AGE=300, CONN_HEALTH_CHECKS=True)

MEDIA_ROOT = HOME / "files"
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "ranking.storage.DiskStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if S3_BUCKET := os.environ.get("PHOTODESK_S3_BUCKET", ""):
    STORAGES["default"] = {
        "BACKEND": "ranking.bucket.BucketStorage",
        "OPTIONS": {
            "bucket_name": S3_BUCKET,
            "endpoint_url": environment.address("PHOTODESK_S3_ENDPOINT", "https", "http") or None,
        },
    }
DATA_UPLOAD_MAX_NUMBER_FILES = 500

# Work. The database records it and Celery only carries word of it, so a lost message costs one sweep.
REDIS_URL = environment.redis_address("REDIS_URL")
CELERY_BROKER_URL = REDIS_URL or "folder://localhost"
# Messages are not acknowledged in Redis, since a lost one does no harm. An acknowledgement that fails while Redis is
# down keeps its place for ever, and a worker whose places are all kept takes no more work.
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "max_retries": 1, "ack_emulation": False}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_IMPORTS = ["newsroom.tasks", "newsroom.interest.tasks", "newsroom.operations.tasks", "annotation.tasks"]
# The default queue has a process a core. This one has threads, for the tasks that mostly wait.
WAITING_QUEUE = "waiting"
CELERY_TASK_ROUTES = {
    pattern: {"queue": WAITING_QUEUE}
    for pattern in ("*.sweep*", "*.fetch_*", "*.unpack_*", "*.send_*", "*.update_*", "newsroom.upkeep.*")
}
CELERY_DB_REUSE_MAX = 10**9  # or it connects anew for each task, whatever CONN_MAX_AGE says
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# Tasks that workers send on a timer, with the seconds between two.
PERIODIC_TASKS = {
    "newsroom.tasks.sweep": 2,
    "newsroom.interest.tasks.sweep_interest": 2,
    "annotation.tasks.sweep": 5,
    "annotation.tasks.sweep_choices": 60,
    "newsroom.tasks.send_alerts": 5,
    "newsroom.upkeep.tasks.delete_what_is_due": 5,
    "newsroom.upkeep.tasks.follow_the_clock": 10,
    "newsroom.upkeep.tasks.forget_what_has_lapsed": 600,
}

# The services that sources read.
JETSTREAM_URL = environment.address(
    "PHOTODESK_JETSTREAM_URL", "wss", "ws", default="wss://jetstream.us-east.bsky.network"
)
BLUESKY_API_URL = environment.address(
    "PHOTODESK_BLUESKY_API_URL", "https", "http", default="https://public.api.bsky.app"
)
BLUESKY_CDN_URL = environment.address("PHOTODESK_BLUESKY_CDN_URL", "https", "http", default="https://cdn.bsky.app")
BLUESKY_PDS_URL = environment.address("PHOTODESK_BLUESKY_PDS_URL", "https", "http", default="https://bsky.social")
X_API_URL = environment.address("PHOTODESK_X_API_URL", "https", "http", default="https://api.x.com")
VISION_URL = environment.address("PHOTODESK_VISION_URL", "https", "http", default="https://vision.googleapis.com")

# People.
AUTH_USER_MODEL = "newsroom.User"
SESSION_ENGINE = "newsroom.accounts.sessions"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

# The web. PHOTODESK_URL is the address that people type when a proxy stands in front.
SITE_URL = environment.address("PHOTODESK_URL", "https", "http").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
PROXIES = []
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
    # Photodesk speaks no TLS, so an https address means that there is a proxy.
    PROXIES = environment.networks("PHOTODESK_PROXY", "127.0.0.1, ::1" if SITE_URL.startswith("https:") else "")
if SITE_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/?$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Django advises HSTS for subdomains and for preloading, which would bind hosts that are not ours.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "blob:", "data:"],
        "base-uri": ["'none'"],
        "object-src": ["'none'"],
        "frame-ancestors": ["'none'"],
        "form-action": ["'self'"],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "newsroom.accounts.authentication.BearerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["newsroom.accounts.permissions.IsEditor"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "newsroom.core.paging.NewestFirst",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": "newsroom.core.options.Description",
    "EXCEPTION_HANDLER": "newsroom.core.errors.explain",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Photodesk",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api",
    "COMPONENT_SPLIT_REQUEST": True,
    "AUTHENTICATION_WHITELIST": ["newsroom.accounts.authentication.BearerToken"],
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": ["newsroom.accounts.schema.add_errors"],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s[%(process)d] %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": [logs.tidy]}},
    # Other libraries' chatter stays off: HTTP clients log addresses, and a feed's address can be a secret.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        **{name: {"level": "INFO"} for name in ("ranking", "newsroom", "annotation")},
    },
}
