"""Each test gets a project of its own in one real database, with real commits. Nothing is flushed between tests."""

import os
import uuid
from pathlib import Path

import httpx
import pytest
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from insights.actions.deciding import Ref
from insights.actions.reviewing import approve_insights
from insights.actions.writing import NewInsight, create_insight
from insights.rules.wording import Wording
from jobs.models import UNFINISHED
from jobs.runner import run_jobs
from m2site.dispatch import application
from teams.actions.keys import create_key
from teams.actions.projects import create_project
from teams.actor import COMMAND_LINE
from teams.models import Scope, User
from tests.support.installation import Installation, wait_until


@pytest.fixture(scope="session")
def database(django_db_blocker):
    django_db_blocker.unblock()
    call_command("prepare")


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("M2_CORPUS"):
        pytest.skip("M2_CORPUS does not name the folder of real logs")
    return Path(os.environ["M2_CORPUS"])


@pytest.fixture
def make_project(database):
    made = []

    def make():
        made.append(create_project(f"team-{uuid.uuid4().hex[:8]}", "Support agent", actor=COMMAND_LINE))
        return made[-1]

    yield make
    # Otherwise the shared server's worker would do them later.
    for project in made:
        if project.pk:
            project.jobs.filter(state="queued").update(state="done")


@pytest.fixture
def project(make_project):
    return make_project()


@pytest.fixture
def make_user(database):
    def make(name, project=None, role=None):
        user = User.objects.create(name=name.title(), email=f"{name}-{uuid.uuid4().hex[:6]}@example.com")
        if project:
            project.memberships.create(user=user, role=role)
        return user

    return make


@pytest.fixture
def owner(make_user, project):
    return make_user("owner", project, "admin")


@pytest.fixture
def teammate(make_user, project):
    return make_user("teammate", project, "reviewer")


@pytest.fixture
def viewer(make_user, project):
    return make_user("viewer", project, "viewer")


@pytest.fixture
def outsider(make_user, make_project):
    return make_user("outsider", make_project(), "admin")


@pytest.fixture
def signed_in():
    """A Django test client for a user."""

    def sign_in(user, **options):
        client = Client(**options)
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def make_key(database):
    return lambda project, *scopes: create_key(project, "test", scopes or Scope.values, actor=COMMAND_LINE)[1]


@pytest.fixture
def key(make_key, project):
    return make_key(project)


@pytest.fixture
def make_api(database):
    """An httpx client that calls the WSGI application in this process."""

    def make(key):
        transport = httpx.WSGITransport(application, remote_addr=f"client-{uuid.uuid4().hex}")
        return httpx.Client(
            transport=transport, base_url="http://localhost/api/v1", headers={"Authorization": f"Bearer {key}"}
        )

    return make


@pytest.fixture
def api(make_api, key):
    return make_api(key)


@pytest.fixture
def work(project, request):
    """Does a worker's part in this process: runs the project's due jobs to their end."""

    def run(other=None):
        jobs = (other or project).jobs
        run_jobs(jobs.all())
        if "server" in request.fixturenames:
            # Its worker may have taken a job first.
            wait_until(lambda: not jobs.filter(state__in=UNFINISHED, run_after__lte=timezone.now()).exists())

    return run


@pytest.fixture
def upload(api, work):
    """Uploads {name: content}, lets the jobs run and gives the final answer."""

    def send(files, path="/uploads", **data):
        response = api.post(path, files=[("file", each) for each in files.items()], data=data)
        assert response.status_code == 202, response.text
        work()
        return api.get(f"/uploads/{response.json()['id']}").json()

    return send


@pytest.fixture
def add_insight(project):
    """Writes an insight and, unless told otherwise, approves it."""

    def add(rule, *, id="", approve=True, project=project, **fields):
        insight = create_insight(project, NewInsight(Wording(rule=rule, **fields), id=id), actor=COMMAND_LINE)
        if approve:
            approve_insights(project, [Ref.to(insight)], actor=COMMAND_LINE)
            insight.refresh_from_db()
        return insight

    return add


@pytest.fixture(scope="session")
def server(database):
    """`m2-server up`, with a real worker, on the database that the tests' ORM uses."""
    yield settings.SHARED_INSTALLATION.start()
    settings.SHARED_INSTALLATION.stop()


@pytest.fixture
def live_api(server, key):
    with server.api(key) as client:
        yield client


@pytest.fixture
def new_installation():
    """Makes installations that share nothing with other tests. They are not started."""
    made = []

    def make(**options):
        made.append(Installation(**options))
        return made[-1]

    yield make
    for installation in made:
        installation.remove()
