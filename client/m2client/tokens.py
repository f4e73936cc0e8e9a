"""Count tokens without a tokenizer."""

import re

# Roughly the pieces that byte-pair tokenizers make: a short word, part of a long one, a few digits, a sign or two.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[0-9]{1,2}|[!-/:-@\[-`{-~]{1,2}|[\n\t\r]|  {1,3}| (?=[0-9])")


def estimate_tokens(text: str) -> int:
    """An estimate that errs on the high side for English, so that a budget holds with a real tokenizer."""
    pieces = _PIECE.subn("", text)[1]
    if text.isascii():
        return pieces
    # Other scripts cost about a token for every two bytes.
    other_bytes = len(text.encode("utf-8", "replace")) - len(text.encode("ascii", "ignore"))
    return pieces + (other_bytes + 1) // 2
