"""Sends each request to the handler that it needs, and gives it an id, a log line and a metric."""

import logging
import random
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, HttpResponseBase
from prometheus_client import Histogram

from m2site.logs import request_id
from m2site.shortcut import answer_query
from teams.problems import problem

logger = logging.getLogger("m2site.requests")

MAX_DRAINED_BYTES = 2**20
QUERY_PATH = "/api/v1/insights/query"
API_PREFIXES = ("/api/", "/v1/", "/healthz", "/readyz", "/metrics")
REQUEST_SECONDS = Histogram(
    "m2_request_seconds",
    "Time to answer a request.",
    ["kind", "status"],
    buckets=[0.002, 0.004, 0.008, 0.016, 0.032, 0.064, 0.125, 0.25, 0.5, 1, 4, 16],
)


class ApiHandler(WSGIHandler):
    """Django with no middleware: a call that carries a key needs no session, CSRF check or static file."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware = self._template_response_middleware = self._exception_middleware = []  # type: ignore[var-annotated]
        self._middleware_chain = convert_exception_to_response(self._answer)

    def _answer(self, request: HttpRequest) -> HttpResponseBase:
        response = self._get_response(request)  # type: ignore[attr-defined]
        if response.status_code == 405:
            allowed = response["Allow"]
            response = problem(405, f"This address takes {allowed}, not {request.method}.")
            response["Allow"] = allowed
        return response


pages = WSGIHandler()
api = ApiHandler()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    started = time.perf_counter()
    id = f"{random.getrandbits(64):016x}"
    request_id.set(id)
    path = environ["PATH_INFO"]
    kind = "query" if path == QUERY_PATH else "api" if path.startswith(API_PREFIXES) else "page"

    def respond(status: str, headers: list[tuple[str, str]], *exc_info: Any) -> Any:
        if status >= "4" and 0 < int(environ.get("CONTENT_LENGTH") or 0) <= MAX_DRAINED_BYTES:
            # The server drops a connection whose body was not read, and the client's next call on it would fail.
            environ["wsgi.input"].read()
        seconds = time.perf_counter() - started
        if settings.M2_METRICS_TOKEN:
            REQUEST_SECONDS.labels(kind, status[:3]).observe(seconds)
        if logger.isEnabledFor(logging.INFO):
            fields = {"kind": kind, "method": environ["REQUEST_METHOD"], "status": int(status[:3])}
            logger.info("request", extra={"fields": fields | {"ms": round(seconds * 1000, 1)}})
        return start_response(status, [*headers, ("X-Request-ID", id)], *exc_info)

    if "HTTP_TRANSFER_ENCODING" in environ:
        # Django reads no body without a length. The server ends the stream, so the limit can stand in for it.
        is_upload = environ.get("CONTENT_TYPE", "").startswith("multipart/")
        limit = 2 * settings.M2_MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        environ["CONTENT_LENGTH"] = str(limit)
    if kind == "query" and (answer := answer_query(environ)):
        respond("200 OK", [("Content-Type", "application/json"), ("Content-Length", str(len(answer)))])
        return [answer]
    handler = pages if kind == "page" else api
    return handler(environ, respond)
