"""Answers an ordinary query without Django's request, routing and response objects.

They would add a fifth to its time. Whatever is not ordinary, every error included, is left to the API proper, so the
rules for refusing exist once.
"""

import io
from contextlib import suppress
from wsgiref.types import WSGIEnvironment

import msgspec

from insights.serving.query import serve
from insights.serving.schemas import Query
from teams.api_auth import bearer_token
from teams.keyring import use_key
from teams.models import Scope

MAX_BODY_BYTES = 2**16


def answer_query(environ: WSGIEnvironment) -> bytes | None:
    """The answer's JSON, or None with the request left as it was."""
    length = int(environ.get("CONTENT_LENGTH") or 0)
    token = bearer_token(environ)
    if environ["REQUEST_METHOD"] != "POST" or not token or not 0 < length <= MAX_BODY_BYTES:
        return None
    body = environ["wsgi.input"].read(length)
    with suppress(Exception):
        query = Query.model_validate(msgspec.json.decode(body))
        # An explanation reads the database, whose connections only Django's handler looks after.
        if not query.explain and (key := use_key(token)) and Scope.QUERY in key.scopes:
            return msgspec.json.encode(serve(key, query))
    environ["wsgi.input"] = io.BytesIO(body)
    return None
