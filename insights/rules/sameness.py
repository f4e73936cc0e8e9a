"""Whether two rules say the same thing.

Embeddings cannot tell: "sort before filters" and "filters before sort" score 0.98. So rules are near-identical only if
the same words remain, in the same order, once punctuation, capitals, politeness and a few synonyms are set aside.
"""

import re

_WORD_EDGES = re.compile(r"""^["'“‘(`*]+(?=\w)|(?<=\w)["'”’)`*.,;:!?]+$""")
_FILLER = re.compile(
    r"(?<!\S)(?:a|an|the|please|kindly|always|that|(?:make|be) sure to|remember to|you (?:should|must)|[–—•])(?!\S)"
)
_SYNONYMS = {
    "don't": "not",
    "do not": "not",
    "never": "not",
    "prior to": "before",
    "in order to": "to",
    "verify": "check",
    "make sure": "ensure",
    "whenever": "when",
}
_SYNONYM = re.compile(rf"(?<!\S)(?:{'|'.join(_SYNONYMS)})(?!\S)")


def gist(text: str) -> str:
    words = [_WORD_EDGES.sub("", word) for word in text.replace("’", "'").split()]
    shouted = text.isupper()
    # Flags, paths and names in code keep their case: -d is not -D.
    plain = " ".join(word.lower() if shouted or word.replace("'", "").isalpha() else word for word in words)
    kept = " ".join(_FILLER.sub("", plain).split())
    return _SYNONYM.sub(lambda match: _SYNONYMS[match[0]], kept) or plain


def trigger_gist(trigger: str) -> str:
    return gist(trigger).removeprefix("when ").removeprefix("if ")
