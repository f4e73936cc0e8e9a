import json
import random
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from m2client.redaction import Redactor
from m2client.trajectory import Step, Trajectory
from tests.client.planted import planted_secrets

PLANTED = planted_secrets()
SECRET = PLANTED["yaml password"][1]
redactor = Redactor(b"salt")


@pytest.mark.parametrize("kind", PLANTED)
def test_a_secret_is_hidden_in_plain_text_and_inside_json(kind):
    for seed in range(10):
        text, secret = planted_secrets(seed)[kind]
        for dressed in (text, f"naïve 日本 \ud800\n{text}\nmore", json.dumps(f"line\n{text}")):
            redacted = redactor.text(dressed)
            assert secret not in redacted
            assert redactor.text(redacted) == redacted
        assert json.loads(redacted).startswith("line\n")


@pytest.mark.parametrize(
    "text",
    [
        "Order 7c9e6679-7425-40de-944b-e07fc1f90ae7 for mia_li_3668, paid by credit_card_4421486",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, sha256:" + "ab12" * 16,
        "On 2027-01-31 at 09:30:00 +0100 (1798761600000) it cost $1,299.00, or 0.4111111111111111 of the budget",
        "version 10.2.3 on 192.168.100.1000, ISBN 978-3-16-148410-0, 123 456 7890 rows",
        'password = request.POST["password"]\ntoken = tokens[0]\napi_key=api_key, max_tokens=4096',
        "rows.filter(access_token=token_string).first(); token: OAuth2Token, password=new_password)",
        "def login(user: str, password: str, secret: bytes | None = None):",
        'headers = {"Authorization": f"Bearer {token}"}\nexport API_KEY=$OPENAI_API_KEY',
        "DATABASE_URL=postgres://app:${DB_PASSWORD}@db/shop\nPWD=/home/ana/shop",
        "git@github.com:ana/shop.git logo@2x.png react@18.2.0\n+@pytest.mark.slow",
        '{"next_page_token": "CiAKGjBpNDd2Nmp2", "key": "a1b2c3d4e5", "sessionId": "7aa4bfa8-4970"}',
        "Password: must be longer. The password is wrong, so use a bearer token. 3 tests pass: 2 fail",
        '<div class="sk-toggleable-label-arrow-open">risk-assessment-for-2027-quarter-one</div>',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redactor.text(text) == text


@pytest.mark.parametrize(
    "template",
    [
        "PASSWORD={}",
        "password: {}\n",
        "login?user=ana&password={}&next=1",
        "Server=db;Uid=ana;Pwd={};",
        'os.environ["DB_PASSWORD"] = "{}"',
        "- name: DB_PASSWORD\n  value: {}",
        "**Password:** {}",
        "CREATE USER ana WITH PASSWORD '{}';",
        "redis://:{}@cache:6379",
        "docker login -u ana -p {}",
    ],
)
@pytest.mark.parametrize("password", ["swordfish", "mysecretpassword", "Tr0ub(4dor!3", "pässwört99"])
def test_a_password_need_not_look_random(template, password):
    assert redactor.text(template.format(password)) == template.format(
        redactor.value({"password": password})["password"]
    )


def test_placeholders_follow_the_value_and_the_salt():
    first, again, other = redactor.value(["Ana@example.org", quote("ana@example.org"), "bo@example.org"])
    assert first == again != other
    assert Redactor(b"other").text("ana@example.org") != first


def test_a_key_s_name_marks_its_value():
    call = {
        "headers": {"Authorization": f"Bearer {SECRET}", "Accept": "text/html"},
        "form": [{"selector": "#password", "text": "open sesame"}, {"selector": "#city", "text": "Leeds"}],
        "arguments": json.dumps({"field": "password", "value": "open sesame"}),
        "cvv": 737,
        "phone_number": "4155550123",
        "max_tokens": 100,
    }
    redacted = json.dumps(redactor.value(call))
    assert not [value for value in (SECRET, "sesame", ": 737", "4155550123") if value in redacted]
    assert all(value in redacted for value in ("Bearer [secret-", "text/html", "Leeds", '"max_tokens": 100'))


def test_a_password_from_the_task_is_also_hidden_where_it_is_typed():
    run = Trajectory([Step("agent", tool="type", arguments={"text": SECRET})], task=f"Log in with password: {SECRET}")
    redacted = redactor.trajectory(run)
    assert redacted.task == f"Log in with password: {redacted.steps[0].arguments['text']}" != run.task
    assert redactor.trajectory(redacted) == redacted


def test_rules_written_by_hand_keep_their_contacts_but_no_secrets():
    rule = "Write to help@example.org or ring +44 20 7946 0958. "
    assert Redactor(b"salt", personal=False).text(rule + PLANTED["github"][1]).startswith(f"{rule}[secret-")


def test_images_are_dropped():
    picture = "iVBORw0KGgo" + "A" * 5000
    assert redactor.value([f'<img src="data:image/png;base64,{picture}">', picture]) == [
        '<img src="[image]">',
        "[image]",
    ]


@given(st.lists(st.sampled_from([text for text, _ in PLANTED.values()]) | st.text("ab1 =:\"'\\\n@.-[]"), max_size=6))
def test_redacting_twice_changes_nothing(pieces):
    once = redactor.text("".join(pieces))
    assert redactor.text(once) == once


@pytest.mark.parametrize("unit", ["token=", "password: (", "a@", "sk-", "1 ", "curl ", "://a:", 'secret="', "cookie:a"])
def test_a_secret_is_found_after_a_long_run_of_near_misses(unit):
    text, secret = random.Random(unit).choice(list(PLANTED.values()))
    assert secret not in redactor.text(unit * 5000 + "\n\n" + text)
