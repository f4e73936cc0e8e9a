"""Peak memory while a large JSON Lines file and a large JSON array are uploaded. Needs Linux.

python -m benchmarks.upload_memory [--megabytes 1024] [--reader-only]
"""

import argparse
import json
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path

from benchmarks.speed.measuring import PATIENCE_SECONDS, installed, send_runs, wait_until_done, wait_until_ready
from trajectories.reading import Found, read_logs, source_files

ALLOWED_MEGABYTES = 500
# What opens the file, parts its records and closes it.
LAYOUTS = {"JSON Lines": ("", "\n", "\n"), "JSON array": ("[", ",", "]")}


def invented_run(number: int) -> str:
    messages: list[dict[str, object]] = [{"role": "user", "content": f"Where is parcel {number}?"}]
    for page in range(10):
        call = {"id": f"c{page}", "function": {"name": "track", "arguments": json.dumps({"page": page})}}
        scans = [{"parcel": number, "depot": f"Depot {page}-{scan}", "state": "sorted"} for scan in range(25)]
        result = "Error: the carrier did not answer" if (number + page) % 97 == 0 else json.dumps(scans)
        messages.append({"role": "assistant", "content": "Checking the next page.", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{page}", "content": result})
    return json.dumps({"id": f"run-{number}", "messages": messages})


def write_log(path: Path, layout: str, megabytes: int) -> int:
    opening, separator, closing = LAYOUTS[layout]
    with path.open("w") as file:
        size = file.write(opening + invented_run(0))
        for runs in count(1):
            if size >= megabytes * 2**20:
                break
            size += file.write(separator + invented_run(runs))
        file.write(closing)
    return runs


def read_here(path: Path) -> tuple[int, float]:
    runs = sum(isinstance(result, Found) for result in read_logs(source_files([path])))
    return runs, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def read_alone(path: Path) -> tuple[int, float]:
    with ProcessPoolExecutor(1) as fresh_process:
        return fresh_process.submit(read_here, path).result()


def upload(path: Path) -> tuple[int, float]:
    with installed() as server, server.api(server.create_key()) as api:
        api.timeout = PATIENCE_SECONDS
        wait_until_ready(server.start())
        wait_until_done(api, send_runs(api, path))
        return api.get("/trajectories", params={"limit": 1}).json()["count"], server.peak_megabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--reader-only", action="store_true", help="read the files without a server")
    options = parser.parse_args()
    missed = False
    for layout in LAYOUTS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "runs.json")
            written = write_log(path, layout, options.megabytes)
            kept, peak = read_alone(path) if options.reader_only else upload(path)
        print(f"{layout}, {options.megabytes:,} MB: {kept:,} of {written:,} runs, largest process {peak:.0f} MB")
        missed = missed or kept != written or peak > ALLOWED_MEGABYTES
    sys.exit(missed)


if __name__ == "__main__":
    main()
