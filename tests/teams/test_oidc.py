import uuid

import httpx
import pytest
from django.test import Client

from teams.actions.members import invite_member
from teams.pages import oidc
from tests.support.programs import require_module

pytestmark = pytest.mark.slow


@pytest.fixture
def provider(settings, database):
    with require_module("oidc_provider_mock").run_server_in_thread() as server:
        settings.M2_OIDC_ISSUER = f"http://localhost:{server.server_port}"
        settings.M2_OIDC_CLIENT_ID, settings.M2_OIDC_CLIENT_SECRET = "m2", "invented"
        oidc._provider.cache_clear()
        yield
    oidc._provider.cache_clear()


def sign_in(client, subject, **query):
    at_provider = client.get("/login/oidc/", query).url
    return client.get(httpx.post(at_provider, data={"sub": subject}).headers["Location"])


def test_an_invited_person_joins_and_comes_back_through_the_provider(provider, project, owner):
    email = f"{uuid.uuid4().hex}@example.com"
    assert sign_in(Client(), email).status_code == 403
    assert sign_in(Client(), email, invitation=invite_member(project, "viewer", actor=owner.actor)).url == "/"
    client = Client()
    assert sign_in(client, email, next="//elsewhere.example").url == "/"
    assert client.get("/").url == f"/p/{project.slug}/"


def test_an_identity_never_takes_over_an_account_by_its_address(provider, project, owner, signed_in):
    assert sign_in(Client(), owner.email).status_code == 403
    invitation = invite_member(project, "viewer", actor=owner.actor)
    assert sign_in(Client(), owner.email, invitation=invitation).status_code == 409
    sign_in(signed_in(owner), owner.email)
    assert sign_in(Client(), owner.email).url == "/"


def test_an_answer_meant_for_another_browser_is_refused(provider, owner, signed_in):
    at_provider = Client().get("/login/oidc/").url
    answer = httpx.post(at_provider, data={"sub": "someone@example.com"}).headers["Location"]
    assert signed_in(owner).get(answer).status_code == 403
