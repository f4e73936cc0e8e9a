"""A data folder and a database of its own, on the profile that the suite runs on, and real processes on them."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

ROOT = Path(__file__).parents[2]
# Tests never look at DATABASE_URL, which may be somebody's real database.
POSTGRES_URL = os.environ.get("M2_TEST_DATABASE_URL", "")
REDIS_URL = os.environ.get("M2_TEST_REDIS_URL", "")
KEPT_VARIABLES = ("M2_CORPUS", "M2_TEST_")


def wait_until(condition, *, timeout=90, what=None):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what or condition} after {timeout} s"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def running_in_session(leader):
    """Linux only."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, session = stat.read_text().rpartition(")")[2].split()[:4]
            found += [stat.parent.name] if int(session) == leader.pid and state != "Z" else []
    return found


def clean_environment():
    def ours(name):
        return name in ("DATABASE_URL", "REDIS_URL") or (name.startswith("M2_") and not name.startswith(KEPT_VARIABLES))

    return {name: value for name, value in os.environ.items() if not ours(name)}


class Installation:
    def __init__(self, *, postgres_url=POSTGRES_URL, redis_url=REDIS_URL, **variables):
        self.folder = Path(tempfile.mkdtemp(prefix="m2-test-"))
        self.data_dir = self.folder / "data"
        self.variables = {"M2_DATA_DIR": str(self.data_dir), **variables}
        self.postgres_url = postgres_url
        self.database = f"m2_test_{uuid.uuid4().hex}"
        self.processes = []
        self.command = [sys.executable, "-m", "m2site.manage"]
        self.user = None
        self.import_paths = [ROOT, ROOT / "client"]
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        if postgres_url:
            self._administer(f"CREATE DATABASE {self.database}")
            self.variables["DATABASE_URL"] = urlsplit(postgres_url)._replace(path=f"/{self.database}").geturl()
        if redis_url:
            self.variables["REDIS_URL"] = redis_url

    def _administer(self, statement):
        with psycopg.connect(self.postgres_url, autocommit=True) as connection:
            connection.execute(statement)

    def environment(self):
        paths = os.pathsep.join(map(str, self.import_paths))
        variables = {"DJANGO_SETTINGS_MODULE": "m2site.settings", "PYTHONPATH": paths, **self.variables}
        environment = clean_environment() | variables
        environment.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)
        return environment

    def _process_options(self, arguments):
        return {
            "args": list(map(str, [*self.command, *arguments])),
            "user": self.user,
            "env": self.environment(),
            "cwd": self.folder,
        }

    def run(self, *arguments, check=True):
        """`m2-server ARGUMENTS`, to its end."""
        result = subprocess.run(**self._process_options(arguments), capture_output=True, text=True, timeout=1800)
        assert result.returncode == 0 or not check, result.stderr
        return result

    def create_key(self, project="team", scopes="query,upload,curate,admin"):
        return self.run("createkey", "--project", project, "--scopes", scopes).stdout.strip()

    def api(self, key):
        return httpx.Client(base_url=f"{self.url}/api/v1", headers={"Authorization": f"Bearer {key}"}, timeout=300)

    def spawn(self, *arguments):
        """`m2-server ARGUMENTS`, in a process group of its own."""
        with (self.folder / "server.log").open("a") as log:
            process = subprocess.Popen(
                **self._process_options(arguments), stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    def start(self, *arguments):
        process = self.spawn("up", "--port", self.port, *arguments)

        def answers():
            assert process.poll() is None, self.log
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/healthz").is_success

        wait_until(answers, what="the server to start")
        return self

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def peak_megabytes(self):
        """Of the process that has used the most."""
        pids = [pid for process in self.processes for pid in running_in_session(process)]
        peaks = [re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1] for pid in pids]
        return max(map(int, peaks)) / 1024

    def stored_bytes(self):
        """Every file of the data folder, and every row if the database is elsewhere."""
        found = []
        for path in self.data_dir.rglob("*"):
            with suppress(OSError):
                found.append(path.read_bytes())
        if self.postgres_url:
            with psycopg.connect(self.variables["DATABASE_URL"]) as connection:
                for [table] in connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
                    found.append(str(connection.execute(f'SELECT * FROM "{table}"').fetchall()).encode())
        return b"".join(found)

    def stop(self, signal_number=signal.SIGINT):
        """As Ctrl-C does, or with another signal to every process."""
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal_number)
        for process in self.processes:
            process.wait(60)
        self.processes.clear()

    def remove(self):
        self.stop(signal.SIGKILL)
        if self.postgres_url:
            self._administer(f"DROP DATABASE {self.database} WITH (FORCE)")
        shutil.rmtree(self.folder, ignore_errors=True)


def finished(api, response):
    """Follows an accepted upload on a live server to its end."""
    assert response.status_code == 202, response.text

    def end():
        upload = api.get(f"/uploads/{response.json()['id']}").json()
        return upload if upload.get("state") in ("done", "failed") else None

    return wait_until(end, timeout=180, what="the upload to end")
