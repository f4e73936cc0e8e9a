"""Limits on what one upload may hold. All apply after decompression."""

MB = 1024 * 1024

MAX_UNPACKED_BYTES = 4096 * MB
MAX_ENTRIES = 200_000
# Each gzip, zip or tar layer counts, so a .tar.gz inside a zip is three.
MAX_ARCHIVE_DEPTH = 4
# A zip is read from its end, so one inside another archive has to fit in memory.
MAX_INNER_ZIP_BYTES = 64 * MB
MAX_ZIP_DIRECTORY_BYTES = 40 * MB
MAX_TAR_HEADER_BYTES = MB
# One JSON value or text line, and the records that one run is gathered from.
MAX_RECORD_CHARS = 64 * MB
MAX_RUN_CHARS = 64 * MB
# Past this, the run that has waited longest for another record is taken to be complete.
MAX_OPEN_RUNS_CHARS = 32 * MB
MAX_NESTING = 100
MAX_SIDECAR_BYTES = 4 * MB
MAX_SIDECAR_TASKS_CHARS = 128 * MB
MAX_TRACE_REQUEST_BYTES = 32 * MB
MAX_TRACES_PER_REQUEST = 10_000
MAX_PROBLEMS_PER_FILE = 100
MAX_BAD_RECORDS_IN_A_ROW = 1000


def in_megabytes(size: int) -> str:
    return f"{size // MB:,} MB"
