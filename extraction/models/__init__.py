from extraction.models.failures import Catch, CatchProgress, StoredProfile, StoredSummary
from extraction.models.llm import CallState, Ending, Extraction, OpenCall, PolicyReading, Reading, Rewrite, Stage
from extraction.models.mining import Alias, NamedLesson, StoredBan, StoredFootprint, StoredHabit, StoredObservation

__all__ = [
    "Alias",
    "CallState",
    "Catch",
    "CatchProgress",
    "Ending",
    "Extraction",
    "NamedLesson",
    "OpenCall",
    "PolicyReading",
    "Reading",
    "Rewrite",
    "Stage",
    "StoredBan",
    "StoredFootprint",
    "StoredHabit",
    "StoredObservation",
    "StoredProfile",
    "StoredSummary",
]
