"""Whether an encoder can read a text: one that it cannot is matched by its spelling, not its meaning."""

import re

from insights.embedding.encoders import Encoder
from insights.embedding.store import project_encoder
from teams.models import Project

SAMPLE_CHARS = 1000
# Of a text's plain words, the share that the vocabulary has to spell out in short fragments.
MAX_SPELLED_SHARE = 0.3
MIN_SPELLED_WORDS = 3
# English that is full of names and jargon is spelled out too, but has some of these.
ENGLISH_WORDS = {"the", "and", "with", "that", "from", "before", "when", "you", "not"}
MAX_UNKNOWN_SHARE = 0.1
MIN_FRAGMENT_CHARS = 3
UNKNOWN_PIECES = ("[UNK]", "<unk>")
# Only multilingual models have vocabularies this large, and they split even the words that they know well.
MULTILINGUAL_VOCABULARY = 100_000

# Identifiers, paths and numbers are split in any language, so they do not count.
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}(?=[.,;:!?]?(?!\S))")


def reads_poorly(project: Project, text: str) -> bool:
    return is_illegible(project_encoder(project), text)


def is_illegible(encoder: Encoder, text: str) -> bool:
    tokenizer, text = encoder.tokenizer, text[:SAMPLE_CHARS]
    pieces = tokenizer.encode(text, add_special_tokens=False)
    unknown = sum(
        piece in UNKNOWN_PIECES and text[start:end].isalpha()
        for piece, (start, end) in zip(pieces.tokens, pieces.offsets, strict=True)
    )
    if unknown > MAX_UNKNOWN_SHARE * len(pieces):
        return True
    if tokenizer.get_vocab_size(with_added_tokens=False) >= MULTILINGUAL_VOCABULARY:
        return False
    letters = [character for character in text if character.isalpha()]
    if sum(not letter.isascii() for letter in letters) > len(letters) / 2:
        return True
    words = [word for word in _PLAIN_WORD.findall(text) if word[1:].islower()]
    if ENGLISH_WORDS.intersection(words):
        return False
    counts = [len(tokenizer.encode(word, add_special_tokens=False)) for word in words]
    spelled = sum(
        count > 1 and len(word) <= MIN_FRAGMENT_CHARS * count + 1 for word, count in zip(words, counts, strict=True)
    )
    return spelled >= MIN_SPELLED_WORDS and spelled > MAX_SPELLED_SHARE * len(words)
