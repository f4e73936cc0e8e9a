"""Senders that go quiet and a database that hangs hold up no query, and are given up on."""

import json
import socket
import uuid
from contextlib import ExitStack
from http.client import HTTPResponse

import httpx
import pytest

from tests.support.freezing import frozen
from tests.support.installation import finished, wait_until
from tests.support.runs import lines, run
from tests.support.services import Postgres
from trajectories.models import UploadFile

CROWD = 100
QUERY = {"task": "A customer wants a refund for a delivery"}
MULTIPART = "multipart/form-data; boundary=edge"
FILE_START = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="%s"\r\n\r\n'


@pytest.fixture
def send():
    """Sends a request that announces `missing` more bytes than it holds, and leaves its socket open."""
    with ExitStack() as sockets:

        def start(server, key, path, body, content_type="application/json", missing=0):
            sender = sockets.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=90))
            headers = f"Host: localhost\r\nAuthorization: Bearer {key}\r\nContent-Type: {content_type}\r\n"
            headers += f"Cookie: m2_csrf={'a' * 32}\r\nContent-Length: {len(body) + missing}"
            sender.sendall(f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body)
            return sender

        yield start


def status(sender):
    response = HTTPResponse(sender)
    response.begin()
    return response.status


def assert_unanswered(senders):
    for sender in senders:
        sender.setblocking(False)
        with pytest.raises(BlockingIOError):
            sender.recv(1, socket.MSG_PEEK)
        sender.settimeout(90)


@pytest.mark.parametrize(
    ("path", "content_type", "body"),
    [
        ("/api/v1/uploads", MULTIPART, FILE_START % b"a.jsonl" + b" " * 2**17),
        ("/api/v1/insights/query", "application/json", b'{"task": "'),
        ("/v1/traces", "application/json", b"{"),
        ("/login/", "application/x-www-form-urlencoded", b"username="),
        ("/api/v1/nowhere", "application/json", b"{"),
    ],
    ids=["upload", "query", "traces", "page", "refused"],
)
def test_everything_is_answered_beside_half_sent_requests(server, key, live_api, send, path, content_type, body):
    senders = [send(server, key, path, body, content_type, missing=1000) for _ in range(CROWD)]
    assert live_api.post("/insights/query", json=QUERY).status_code == 200
    assert live_api.get("/insights").status_code == 200
    assert httpx.get(f"{server.url}/healthz", timeout=90).status_code == 200
    assert_unanswered(senders)


def test_an_upload_whose_sender_hangs_up_is_freed_at_once(server, key, send):
    name = uuid.uuid4().hex
    sender = send(server, key, "/api/v1/uploads", FILE_START % name.encode() + b" " * 2**21, MULTIPART, missing=1000)
    stored = UploadFile.objects.filter(name__endswith=name)
    wait_until(stored.exists)
    sender.close()
    wait_until(lambda: not stored.exists(), timeout=20)


@pytest.mark.parametrize("ending", ["too large", "cut off", "wrong field"])
def test_a_refused_upload_leaves_nothing(api, settings, ending):
    settings.M2_MAX_UPLOAD_BYTES = 3 * 2**20
    name = uuid.uuid4().hex
    whole = FILE_START % name.encode() + b" " * 2**21 + b"\r\n"
    body, expected = {
        "too large": (whole + whole + b"--edge--", 413),
        "cut off": (whole + FILE_START % name.encode() + b"{", 422),
        "wrong field": (whole.replace(b'name="file"', b'name="log"') + b"--edge--", 422),
    }[ending]
    assert api.post("/uploads", content=iter([body]), headers={"Content-Type": MULTIPART}).status_code == expected
    assert not UploadFile.objects.filter(name=name).exists()


@pytest.mark.slow
@pytest.mark.one_profile
def test_a_quiet_sender_is_given_up_on_and_its_bytes_go_back_to_the_disk(new_installation, send):
    server = new_installation(postgres_url="", redis_url="", M2_STALL_SECONDS="2")
    key = server.create_key()
    server.start("--workers", 0)
    upload = send(server, key, "/api/v1/uploads", FILE_START % b"a" + b" " * 20 * 2**20, MULTIPART, missing=1000)
    others = [send(server, key, path, b"{", missing=9) for path in ("/api/v1/insights/query", "/api/v1/feedback")]
    assert [status(sender) for sender in [upload, *others]] == [408] * 3
    assert sum(path.stat().st_size for path in server.data_dir.glob("m2.sqlite3*")) < 5 * 2**20
    assert "error" not in server.log


@pytest.mark.slow
@pytest.mark.one_profile
def test_queries_are_answered_while_postgresql_hangs_and_the_calls_that_need_it_end(new_installation, send):
    with Postgres() as postgres:
        server = new_installation(postgres_url=postgres.url, redis_url="", M2_STALL_SECONDS="10")
        key = server.create_key()
        api = server.start().api(key)
        api.post("/insights", json={"id": "refunds", "rule": "Check the delivery date before promising a refund."})
        api.post("/insights/refunds/approve", json={"revision": 1})
        api.post(
            "/insights",
            json={"id": "wipe", "rule": "Never wipe.", "step": {"at": "before", "tool": "wipe", "then": "ask"}},
        )
        api.post("/insights/wipe/approve", json={"revision": 1})
        retrieval = api.post("/insights/query", json=QUERY).json()["retrieval_id"]
        feedback = json.dumps({"retrieval_id": retrieval, "outcome": "success"}).encode()

        def crowd():
            return [send(server, key, "/api/v1/feedback", feedback) for _ in range(CROWD)]

        assert set(map(status, crowd())) == {200}
        with frozen(int((postgres.folder / "postmaster.pid").read_text().split()[0])):
            callers = crowd()
            strangers = [send(server, "m2_new", "/api/v1/insights/query", b'{"task": "a"}') for _ in range(CROWD)]
            strangers += [send(server, "m2_new", "/api/v1/steps/check", b"{}") for _ in range(CROWD)]
            assert "refunds" in [each["id"] for each in api.post("/insights/query", json=QUERY).json()["insights"]]
            assert api.post("/steps/check", json={"at": "before", "tool": "wipe"}).json()["action"] == "ask"
            assert "Never wipe." in api.post("/steps/rules", json={}).text
            assert {httpx.get(server.url + path).status_code for path in ("/healthz", "/readyz")} == {200}
            assert_unanswered(callers + strangers)
            assert set(map(status, callers + strangers)) == {503}
        assert set(map(status, crowd())) == {200}
        wait_until(lambda: not api.post("/insights/query", json=QUERY).json()["stale"])
        assert finished(api, api.post("/uploads", files={"file": ("a.jsonl", lines(run()))}))["trajectories"] == 1
        server.stop()
        # Its database goes with the PostgreSQL.
        server.postgres_url = ""
