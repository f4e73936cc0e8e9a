"""Invented runs in the native format."""

import json

from tests.support.installation import ROOT

SAMPLE = ROOT / "insights/sample/support.jsonl"


def run(number=1, *, steps=2, **fields):
    calls = [
        {"role": "agent", "tool": "get_order", "arguments": {"order": f"A{number}-{n}"}, "observation": "shipped"}
        for n in range(steps - 1)
    ]
    return {"id": f"run-{number}", "steps": [{"role": "user", "text": f"Where is order {number}?"}, *calls]} | fields


def lines(*runs):
    return "".join(json.dumps(each) + "\n" for each in runs).encode()
