"""Card numbers, e-mail addresses and phone numbers."""

import re

from m2client.redaction.scanner import BOUNDARY, Detector, Span

_ISSUED_CARD = re.compile(
    r"4\d{15}|(?:5[1-5]|2[2-7]|35|6[025])\d{14}|64[4-9]\d{13}|3[47]\d{13}|3[068]\d{12}|(?:4|62)\d{17,18}"
)
_PART_OF_AN_ID = re.compile(r"(?:\w[-/.]|[_#])$|(?i:(?:\b|_)id|order|tracking|number of)\W{0,5}$")
_NUMBER_GOES_ON = re.compile(r"[-.]\d|\w")
_FILE_ENDINGS = frozenset(
    "png jpg jpeg gif svg webp avif css js mjs ts tsx json html txt py service socket timer".split()  # noqa: SIM905
)


def digits_of(text: str) -> str:
    return re.sub(r"\D", "", text)


def is_card_number(digits: str) -> bool:
    if not _ISSUED_CARD.fullmatch(digits):
        return False
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(doubled) + sum(map(int, digits[::-2]))) % 10 == 0


def _stands_alone(text: str, start: int, end: int) -> bool:
    return not _PART_OF_AN_ID.search(text[max(0, start - 16) : start]) and not _NUMBER_GOES_ON.match(text, end)


def _card(text: str, start: int, end: int) -> Span | None:
    return (start, end) if is_card_number(digits_of(text[start:end])) and _stands_alone(text, start, end) else None


def _phone(text: str, start: int, end: int) -> Span | None:
    return (start, end) if 9 <= len(digits_of(text[start:end])) <= 15 and _stands_alone(text, start, end) else None


def _labelled_phone(text: str, start: int, end: int) -> Span | None:
    return (start, end) if 7 <= len(digits_of(text[start:end])) <= 15 else None


def _email(text: str, start: int, end: int) -> Span | None:
    if text[start - 1 : start] == "\\" and text[start] in "nrt":
        start += 1
    mailbox, _, domain = text[start:end].replace("%40", "@").partition("@")
    is_remote = mailbox == "git" or text.startswith((":/", ":~", "("), end) or text.endswith("://", 0, start)
    if is_remote or not mailbox.strip("+-") or domain.rpartition(".")[2].lower() in _FILE_ENDINGS:
        return None
    # What stands before the host in `scheme://user:password@host` is hidden as a password.
    if re.search(r"://[^\s/]*:[^\s/]*$", text[max(0, start - 80) : start]):
        return None
    return start, end


_GAP = r"[ .\xa0-]"
CARDS = [
    Detector(
        "card",
        rf"{BOUNDARY}([2-6]\d{{13,18}}|[2-6]\d{{3}}(?:{_GAP}\d{{4}}){{3}}|3\d{{3}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})\b",
        _card,
    )
]
CONTACTS = [
    Detector("email", r"[\w\xc0-\xff][\w.+\xc0-\xff-]*(?:@|%40)(?:[A-Za-z0-9\xc0-\xff-]+\.)+[A-Za-z]{2,}\b", _email),
    Detector(
        "phone",
        r"(?:^|[^\w+]|\\[nrt])(\+[1-9]\d{0,14}(?:[ \xa0-]?\(\d{1,4}\) ?\d+)?(?:[ \xa0-]\d{1,10}){0,5})",
        _phone,
    ),
    Detector("phone", rf"((?:\+1{_GAP}?)?\([2-9]\d\d\){_GAP}?\d{{3}}{_GAP}\d{{4}})", _phone),
    Detector("phone", rf"(?:\+|{BOUNDARY})((?:1[.-])?[2-9]\d\d(?:-\d{{3}}-|\.\d{{3}}\.)\d{{4}})", _phone),
    Detector(
        "phone", rf"{BOUNDARY}(0[1-9]\d{{1,2}} \d{{3,4}} \d{{4}}|0[17]\d{{3}} \d{{6}}|0[1-9](?:[ .]\d\d){{4}})", _phone
    ),
    Detector(
        "phone",
        r"""(?i)(?:phone|\bmobile|\btel|\bfax|\bcall me (?:at|on))(?:[ _]?(?:number|no))?(?: is)?[\\"':= ]{1,8}"""
        r"(\+?(?:\(\d{1,5}\) ?)?\d{1,15}(?:[ .-](?:\(\d{1,4}\) ?)?\d{2,10}){0,5})",
        _labelled_phone,
    ),
]
