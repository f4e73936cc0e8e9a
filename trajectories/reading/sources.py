"""The files handed to the reader."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO


@dataclass(frozen=True)
class SourceFile:
    name: str  # may hold folders: "run1/history.json"
    open: Callable[[], BinaryIO]  # a new seekable stream on each call


def source_files(paths: Iterable[Path]) -> list[SourceFile]:
    """The files at these paths, and all files below those that are folders."""
    files = []
    for path in paths:
        files += sorted(below for below in path.rglob("*") if below.is_file()) if path.is_dir() else [path]
    return [SourceFile(file.as_posix(), partial(_open, file)) for file in dict.fromkeys(files)]


def _open(path: Path) -> BinaryIO:
    return path.open("rb")
