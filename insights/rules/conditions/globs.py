"""Path globs, matched a segment at a time so that no pattern can make matching blow up."""

import fnmatch
import posixpath
import re

import bracex

from insights.rules.limits import MAX_GLOB_ALTERNATIVES

ANY_FOLDERS = "**"
_WILDCARD = re.compile(r"[*?]")
_SPECIAL = re.compile(r"[*?\[]")


def read_path(text: str) -> str:
    """The path with a slash on both sides of each segment."""
    path = posixpath.normpath(text.casefold().replace("\\", "/"))
    return f"/{path.strip('/')}/"


def parse_globs(pattern: str) -> list["Glob"]:
    """One glob for each alternative in braces."""
    try:
        alternatives = bracex.expand(pattern.casefold().replace("\\", "/"), limit=MAX_GLOB_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"the braces give more than {MAX_GLOB_ALTERNATIVES} patterns.") from None
    return [Glob(alternative) for alternative in alternatives]


class Glob:
    __slots__ = ("segments",)

    def __init__(self, pattern: str) -> None:
        self.segments = [segment for segment in pattern.split("/") if segment not in ("", ".")]
        # As in .gitignore: a bare name is found in any folder, and a closing slash means everything inside.
        if "/" not in pattern.rstrip("/"):
            self.segments.insert(0, ANY_FOLDERS)
        if pattern.endswith("/"):
            self.segments.append(ANY_FOLDERS)

    def matches(self, path: str) -> bool:
        names, segments = path[1:-1].split("/"), self.segments
        name = segment = 0
        # Only the latest ** ever needs to take more.
        resume: tuple[int, int] | None = None
        while name < len(names):
            if segment < len(segments) and segments[segment] == ANY_FOLDERS:
                segment += 1
                resume = (segment, name + 1)
            elif segment < len(segments) and _segment_matches(names[name], segments[segment]):
                segment, name = segment + 1, name + 1
            elif resume:
                segment, name = resume
                resume = (segment, name + 1)
            else:
                return False
        return all(rest == ANY_FOLDERS for rest in segments[segment:])

    def literals(self) -> list[str]:
        """Pieces of text that every matching path contains."""
        pieces = []
        for segment in self.segments:
            before_class, bracket, _ = f"/{segment}/".partition("[")
            pieces += _WILDCARD.split(before_class)
            if bracket:
                pieces += _WILDCARD.split(f"{segment}/".rpartition("]")[2])
        return [piece for piece in pieces if piece.strip("/")]


def _segment_matches(name: str, segment: str) -> bool:
    # Equality first: a folder that is really called [id], as web frameworks have them, matches its own name.
    return name == segment or (_SPECIAL.search(segment) is not None and fnmatch.fnmatchcase(name, segment))
