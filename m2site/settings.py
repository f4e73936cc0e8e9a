"""Everything here follows from the environment; docs/operating.md lists the variables."""

from pathlib import Path
from typing import Any

from csp.constants import NONE, SELF

from m2site import background, environment
from m2site.environment import env, number, switch
from m2site.model_environment import model_config, monthly_tokens

M2_DATA_DIR = environment.data_dir()
SECRET_KEY = environment.secret_key(M2_DATA_DIR)
# Error pages then show the code and the settings, so `up` allows it on this machine only.
DEBUG = switch("M2_DEBUG")

M2_ENCODER = env.str("M2_ENCODER", "")
M2_MODEL = model_config()
M2_MODEL_MONTHLY_TOKENS = monthly_tokens()
M2_METRICS_TOKEN = env.str("M2_METRICS_TOKEN", "")
M2_MAX_UPLOAD_BYTES = number("M2_MAX_UPLOAD_MB", 2048) * 2**20
M2_KEY_REQUESTS_PER_MINUTE = number("M2_KEY_REQUESTS_PER_MINUTE", 120_000)
M2_LEASE_SECONDS = number("M2_LEASE_SECONDS", 20)
M2_STALL_SECONDS = number("M2_STALL_SECONDS", 30)
# Threads in each web process, started as needed. Only a few may work at once: see m2site.admission.
M2_WEB_THREADS = 1024
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
# Uploads are sealed as they arrive (trajectories.receiving); no other request may put a file on the disk.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]

# The address that people use. An https address implies a proxy, whose forwarded headers are then trusted.
_public_url = environment.url("M2_PUBLIC_URL", "http", "https")
M2_PUBLIC_URL = _public_url.geturl().rstrip("/")
M2_BEHIND_PROXY = _public_url.scheme == "https"
M2_ALLOWED_HOSTS = env.list("M2_ALLOWED_HOSTS", default=None)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *(M2_ALLOWED_HOSTS or ())]
if M2_PUBLIC_URL:
    ALLOWED_HOSTS.append(_public_url.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public_url.scheme}://{_public_url.netloc}"]
if M2_BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# Cookies ignore the port, so the default names would clash with other Django sites on localhost.
SESSION_COOKIE_NAME = "m2_session"
CSRF_COOKIE_NAME = "m2_csrf"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

INSTALLED_APPS = [
    "m2site",
    "console",
    "effects",
    "releases",
    "extraction",
    "serving",
    "insights",
    "trajectories",
    "jobs",
    "teams",
    "common",
    *(f"former_apps.{label}" for label in ("embedding", "model_extraction", "otlp", "rulefiles")),
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
    "template_partials",
]
MIDDLEWARE = [
    # The rest is for pages only.
    "m2site.middleware.api_middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "common.toasts.toast_middleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "teams.signed_out.SignedOutMiddleware",
    "common.middleware.RefusalMiddleware",
]
# The wheel carries templates/ and static/ inside this package. A checkout has them beside it.
_PACKAGE = Path(__file__).parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
ROOT_URLCONF = "m2site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "teams.access.navigation",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
# Served from the installed packages, so there is nothing to collect.
WHITENOISE_USE_FINDERS = True

DATABASES = {"default": environment.database(M2_DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "teams.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
M2_OIDC_ISSUER = environment.url("M2_OIDC_ISSUER", "https", "http").geturl().rstrip("/")
if M2_OIDC_ISSUER:
    M2_OIDC_CLIENT_ID = env.str("M2_OIDC_CLIENT_ID")
    M2_OIDC_CLIENT_SECRET = env.str("M2_OIDC_CLIENT_SECRET")

NINJA_PAGINATION_CLASS = "common.paging.Paging"

# The columns in the text index. A search reads no others.
M2_SEARCHED = {
    "insights.Revision": ("trigger", "rule"),
    "teams.AuditEntry": ("subject", "actor", "action"),
    "trajectories.Trajectory": ("run_id", "task", "steps_json"),
}

M2_JOBS, M2_CHORES, M2_THREADS = background.JOBS, background.CHORES, background.threads(M2_LEASE_SECONDS)

CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if environment.url("REDIS_URL", "redis", "rediss").scheme:
    CELERY_BROKER_URL = env.str("REDIS_URL")
    if CELERY_BROKER_URL.lower().startswith("rediss:"):
        # Otherwise kombu accepts any certificate.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required"}
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        # Installations may share a Redis.
        "global_keyprefix": f"m2:{DATABASES['default']['NAME']}:",
        # A request that queues work must not wait long for a broker that is down.
        "socket_connect_timeout": 1,
        "socket_timeout": 5,
        "max_retries": 0,
        # A wake-up needs no redelivery, and an acknowledgement that Redis missed would keep its place for good.
        "ack_emulation": False,
    }
else:
    CELERY_BROKER_TRANSPORT = "jobs.broker:Transport"
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        **dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], str(M2_DATA_DIR / "broker")),
        "polling_interval": 0.15,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 60
# Keeps the database connection between tasks, of which there is one every few seconds.
CELERY_DB_REUSE_MAX = 1000

# An exception's message can quote a user's log, so by default only its type and place are logged.
M2_LOG_EXCEPTION_TEXT = switch("M2_LOG_EXCEPTION_TEXT", DEBUG)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "m2site.logs.JsonFormatter"}},
    # Django calls any 503 an error, such as each look at /readyz while a process starts.
    "filters": {"exceptions": {"()": "django.utils.log.CallbackFilter", "callback": lambda record: record.exc_info}},
    "handlers": {"stderr": {"class": "logging.StreamHandler"} | ({} if DEBUG else {"formatter": "json"})},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["exceptions"]},
        # It warns of a wake-up that arrives while the worker stops.
        "kombu.transport.virtual": {"level": "ERROR"},
        "m2site.requests": {"level": "INFO" if switch("M2_LOG_REQUESTS") else "WARNING"},
    },
}
