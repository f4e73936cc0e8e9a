"""An entry's bytes as text, a piece at a time."""

import codecs
import io
import json
from collections.abc import Iterator

from trajectories.formats.parts.format import BadLog
from trajectories.reading import limits
from trajectories.reading.containers import HEAD_BYTES, Entry

# Marks bytes that were not text. Cleaning turns it into the replacement character.
UNDECODABLE = "\udcff"
codecs.register_error("m2-mark", lambda error: (UNDECODABLE, error.end))


def too_long() -> BadLog:
    size = limits.in_megabytes(limits.MAX_RECORD_CHARS)
    return BadLog(f"One record is larger than {size}. Write one run per line, or per element of a top-level array.")


class Text:
    def __init__(self, entry: Entry) -> None:
        # Stray NULs would pass for UTF-16, so only a byte order mark is believed.
        encoding = json.detect_encoding(entry.head[:3])
        self.head = entry.head.decode(encoding, "replace").replace("\0", "")
        self.had_bad_bytes = False
        # Why the text ended before the file did. What came before it is still read.
        self.cut_short = ""
        self._stream = entry.stream
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("m2-mark"), translate=True)

    def read(self, size: int) -> str:
        """At least `size` characters, if that many are left."""
        pieces = []
        while size > 0 and not self.cut_short:
            try:
                data = self._stream.read1(HEAD_BYTES)
            except BadLog as error:
                self.cut_short = str(error)
                break
            if not data:
                break
            pieces.append(self._decoder.decode(data))
            size -= len(pieces[-1])
        text = "".join(pieces)
        self.had_bad_bytes = self.had_bad_bytes or UNDECODABLE in text
        return text

    def lines(self) -> Iterator[str]:
        unfinished = ""
        while more := self.read(max(HEAD_BYTES, len(unfinished))):
            *lines, unfinished = (unfinished + more).split("\n")
            if len(unfinished) > limits.MAX_RECORD_CHARS:
                raise too_long()
            yield from (line.replace("\0", "") + "\n" for line in lines)
        if unfinished:
            yield unfinished.replace("\0", "")
