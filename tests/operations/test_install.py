"""The product as users install it: outside the checkout, in a new virtual environment."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.support.installation import ROOT, finished
from tests.support.programs import missing, require_program

pytestmark = [pytest.mark.slow, pytest.mark.one_profile, pytest.mark.timeout(900)]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture
def folder():
    """One that an ordinary user can read."""
    with tempfile.TemporaryDirectory(prefix="m2-install-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


def install(python, folder, source):
    """uv, for its speed; the result is what pip gives."""
    uv = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
    run(*uv, "venv", "--python", python, folder / "venv")
    run(*uv, "pip", "install", "--python", folder / "venv", "--link-mode=copy", "--compile-bytecode", source)
    return folder / "venv/bin"


def assert_the_main_job_runs(installation, programs):
    installation.command, installation.import_paths = [programs / "m2-server"], []
    key = installation.create_key()
    api = installation.start().api(key)
    [packages] = programs.parent.glob("lib/*/site-packages")
    assert not (packages / "torch").exists()
    pack = min((packages / "insights/packs").glob("*.yaml"))
    assert finished(api, api.post("/insights/import", files={"file": (pack.name, pack.read_bytes())}))["insights"] > 10
    finished(api, api.post("/uploads", files={"file": (packages / "insights/sample/support.jsonl").read_bytes()}))
    mined = [each for each in api.get("/insights").json()["items"] if each["origin"] == "mined"]
    assert api.post(f"/insights/{mined[0]['id']}/approve", json={"revision": mined[0]["revision"]}).is_success
    variables = {"M2_URL": installation.url, "M2_API_KEY": key}
    answer = json.loads(run(programs / "m2", "query", "--json", mined[0]["examples"][0], env=variables))
    assert [each["id"] for each in answer["insights"]] == [mined[0]["id"]]
    assert "/static/app.css" in httpx.get(f"{installation.url}/login/").text
    assert httpx.get(f"{installation.url}/static/app.css").is_success


def test_a_wheel_runs_the_main_job(folder, new_installation):
    run(sys.executable, "-m", "uv", "--system-certs", "build", "--out-dir", folder, ROOT)
    assert_the_main_job_runs(new_installation(), install(sys.executable, folder, next(folder.glob("*.whl"))))


def test_a_git_url_runs_the_main_job_offline_as_an_ordinary_user_on_another_python(folder, new_installation):
    python = os.environ.get("M2_TEST_OTHER_PYTHON") or missing("M2_TEST_OTHER_PYTHON does not name another Python")
    programs = install(python, folder, f"git+{ROOT.as_uri()}")
    run(sys.executable, ROOT / "manage.py", "savemodel", folder / "model")
    installation = new_installation(M2_ENCODER=str(folder / "model"), HF_HUB_OFFLINE="1")
    installation.variables["HOME"] = str(installation.folder)
    if os.geteuid() == 0:
        installation.user = "nobody"
        shutil.chown(installation.folder, "nobody")
    assert_the_main_job_runs(installation, programs)


def test_compose_has_no_default_secret_publishes_only_the_web_port_and_runs_nothing_as_root(folder):
    compose = [require_program("docker-compose"), "config", "--format", "json"]
    for name in ("docker-compose.yml", "Makefile"):
        shutil.copy(ROOT / name, folder)
    variables = {"PATH": os.environ["PATH"]}
    assert "make .env" in subprocess.run(compose, cwd=folder, env=variables, capture_output=True, text=True).stderr
    run("make", ".env", cwd=folder)
    services = json.loads(run(*compose, cwd=folder, env=variables))["services"]
    assert {name: len(service["ports"]) for name, service in services.items() if "ports" in service} == {"web": 1}
    assert {name: service.get("user") for name, service in services.items() if "image" in service} == {
        "database": "postgres",
        "redis": "redis",
    }
    assert "\nUSER 10001\n" in (ROOT / "Dockerfile").read_text()
