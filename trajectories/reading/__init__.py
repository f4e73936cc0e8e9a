"""From files to trajectories: archives, streaming, sidecars, limits and cleaning. Nothing here knows Django."""

from trajectories.reading.logs import read_logs
from trajectories.reading.results import Found, Problem, Result, Skipped
from trajectories.reading.sources import SourceFile, source_files

__all__ = ["Found", "Problem", "Result", "Skipped", "SourceFile", "read_logs", "source_files"]
