"""Walk text, JSON and trajectories, and put placeholders where the detectors point."""

import hashlib
import json
import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import msgspec

from m2client.redaction.assignments import ASSIGNMENTS, MAX_NAME_CHARS, is_secret, kind_of_name
from m2client.redaction.connections import CONNECTIONS
from m2client.redaction.credentials import CREDENTIALS, IMAGES
from m2client.redaction.echoes import Secrets
from m2client.redaction.forms import FORMS, typed_by_reference, typed_in
from m2client.redaction.personal import CARDS, CONTACTS, digits_of, is_card_number
from m2client.redaction.scanner import Scanner
from m2client.trajectory import Trajectory

RUN_FIELDS = ("id", "task", "context", "feedback", "expected", "instructions", "tools")
# A placeholder can uncover a word boundary, and with it a secret that was glued to the one before.
MAX_PASSES = 4
SHORTEST_SECRET = 6

PLACEHOLDER = re.compile(r"\[(secret|email|phone|card)-[0-9a-f]{8}\]")
_PHONE_NAME = re.compile(r"(?:phone|mobile|\btel|fax)(?:[_ -]?(?:number|no))?$", re.I)
_PHONE_VALUE = re.compile(r"\+?[\d ().-]{7,20}")
_CARD_NAME = re.compile(r"(?:card|\bcc)(?:[_ -]?(?:number|num|no))?$|^pan$", re.I)
# {"name": "DB_PASSWORD", "value": ...} and {"selector": "#password", "text": ...} name a value from beside it.
_NAMING_KEYS = ("name", "key", "field", "selector", "label", "element")
_NAMED_KEYS = ("value", "text")
_FIELD_SUFFIX = re.compile(r"(?:[ _-](?:field|input|textbox|box))?\W*$", re.I)


@cache
def _scanner(personal: bool) -> Scanner:
    return Scanner([*IMAGES, *CREDENTIALS, *CONNECTIONS, *FORMS, *ASSIGNMENTS, *CARDS, *(CONTACTS if personal else [])])


@lru_cache(maxsize=4096)
def _label_for_name(name: str) -> str:
    if kind_of_name(name):
        return "secret"
    return "phone" if _PHONE_NAME.search(name) else "card" if _CARD_NAME.search(name) else ""


class Redactor:
    """Equal values get equal placeholders under one salt, and redacting twice changes nothing.

    `personal=False` leaves e-mail addresses and phone numbers. An instance may be shared between threads.
    """

    def __init__(self, salt: bytes, *, personal: bool = True) -> None:
        self._key = hashlib.blake2b(salt).digest()
        self._personal = personal

    def text(self, text: str) -> str:
        return self._text(text, Secrets())

    def value(self, value: Any) -> Any:
        """A redacted copy of JSON-like data, in which a key's name can also mark its value as secret."""
        secrets = Secrets()
        return secrets.hidden_in(self._value(value, "", secrets))

    def trajectory(self, trajectory: Trajectory) -> Trajectory:
        return self.trajectory_and_secrets(trajectory)[0]

    def trajectory_and_secrets(self, trajectory: Trajectory) -> tuple[Trajectory, dict[str, str]]:
        """Also gives the secrets that were found, each with its placeholder."""
        secrets = Secrets()
        for password in typed_by_reference(trajectory.steps):
            self._typed(password, secrets)
        steps = [[step.text, step.tool, step.arguments, step.observation, step.state] for step in trajectory.steps]
        fields = self._value([*(getattr(trajectory, name) for name in RUN_FIELDS), steps], "", secrets)
        *values, steps = secrets.hidden_in(fields)
        redacted = [
            msgspec.structs.replace(step, text=text, tool=tool, arguments=arguments, observation=seen, state=state)
            for step, (text, tool, arguments, seen, state) in zip(trajectory.steps, steps, strict=True)
        ]
        run = msgspec.structs.replace(trajectory, steps=redacted, **dict(zip(RUN_FIELDS, values, strict=True)))
        return run, secrets.placeholders

    def placeholder(self, secret: str) -> str:
        return self._placeholder("secret", secret, Secrets())

    def _typed(self, password: str, secrets: Secrets) -> str:
        secrets.typed.add(password)
        return self._placeholder("secret", password, secrets)

    def _text(self, text: str, secrets: Secrets) -> str:
        if len(text) < SHORTEST_SECRET:
            return text
        scanner = _scanner(self._personal)
        for _ in range(MAX_PASSES):
            findings = scanner.scan(text)
            if not findings:
                break
            pieces: list[str] = []
            position = 0
            for start, end, label in findings:
                pieces += text[position:start], self._placeholder(label, text[start:end], secrets)
                position = end
            text = "".join(pieces) + text[position:]
        return text

    def _value(self, value: Any, name: str, secrets: Secrets) -> Any:
        if isinstance(value, dict):
            for key, password in typed_in(value).items():
                before, _, after = str(value[key]).rpartition(password)
                value = value | {key: before + self._typed(password, secrets) + after}
            field = _field_named_in(value)
            return {
                self._value(key, "", secrets): self._value(
                    item, field if field and key in _NAMED_KEYS else str(key)[-MAX_NAME_CHARS:], secrets
                )
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._value(item, name, secrets) for item in value]
        if name == "arguments" and isinstance(value, str) and value.startswith("{"):
            # OpenAI's calls hold their arguments as JSON in a string.
            with suppress(ValueError, RecursionError):
                arguments = json.loads(value)
                if (redacted := self._value(arguments, "", secrets)) != arguments:
                    return json.dumps(redacted, ensure_ascii=False)
        if name and type(value) in (str, int) and (label := _label_for_name(name)):
            literal = str(value)
            if self._is_sensitive(label, name, literal):
                scheme, space, _ = literal.partition(" ") if kind_of_name(name) == "header" else ("", "", "")
                kept = scheme + space if space and scheme.isalpha() else ""
                return kept + self._placeholder(label, literal[len(kept) :], secrets)
        return self._text(value, secrets) if isinstance(value, str) else value

    def _is_sensitive(self, label: str, name: str, literal: str) -> bool:
        if label == "phone":
            return self._personal and bool(_PHONE_VALUE.fullmatch(literal))
        if label == "card":
            return literal.isdecimal() and is_card_number(literal)
        return is_secret(name, literal)

    def _placeholder(self, label: str, value: str, secrets: Secrets) -> str:
        if label == "image":
            return "[image]"
        if label == "email":
            value = value.lower().replace("%40", "@")
        elif label != "secret":
            value = digits_of(value)
        digest = hashlib.blake2b(value.encode("utf-8", "surrogatepass"), key=self._key, digest_size=4).hexdigest()
        placeholder = f"[{label}-{digest}]"
        if label == "secret":
            secrets.placeholders[value] = placeholder
        return placeholder


def _field_named_in(mapping: dict[Any, Any]) -> str:
    if "value" in mapping or "text" in mapping:
        for key in _NAMING_KEYS:
            if isinstance(name := mapping.get(key), str):
                name = _FIELD_SUFFIX.sub("", name[-MAX_NAME_CHARS:], count=1)
                if _label_for_name(name):
                    return name
    return ""
