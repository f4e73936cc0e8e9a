"""PostgreSQL and Redis of our own, on loopback.

`python -m tests.support.services COMMAND` runs a command with both, and tests then use the full profile.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import redis

from tests.support.installation import free_port, wait_until
from tests.support.programs import require_program


class Postgres:
    def __init__(self, parent=None, *, for_benchmarks=False):
        self.programs = Path(require_program("pg_ctl")).parent
        self.folder = Path(tempfile.mkdtemp(prefix="m2-postgres-", dir=parent))
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -N 200"
        self.options += " -c shared_buffers=2GB -c max_wal_size=4GB" if for_benchmarks else " -c fsync=off"
        # PostgreSQL will not run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        wal = [] if for_benchmarks else ["--wal-segsize=1"]
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync", *wal)

    def _run(self, program, *arguments, check=True):
        command = [self.programs / program, "-D", self.folder, *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-o", self.options, "-l", os.devnull)

    def stop(self):
        """As a crash does."""
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        self.program = require_program("redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        command = [self.program, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)

        def answers():
            with suppress(redis.ConnectionError):
                return self.client.ping()

        wait_until(answers, what="Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()


if __name__ == "__main__":
    with Postgres() as postgres, Redis() as broker:
        variables = {"M2_TEST_DATABASE_URL": postgres.url, "M2_TEST_REDIS_URL": broker.url}
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | variables))
