import pytest

from tests.support.runs import lines, run

TASKS = ["Überweisung an die Bank senden", "Send 100% of the refund to the bank", "Prune the roses"]


@pytest.mark.parametrize(
    ("typed", "found"), [("überweisung", [0]), ("BANK send", [1, 0]), ("%", [1]), ("bank roses", [])]
)
def test_runs_are_found_by_all_their_words_in_any_order_and_case(project, viewer, signed_in, upload, typed, found):
    upload({"runs.jsonl": lines(*(run(number, task=task) for number, task in enumerate(TASKS)))})
    page = signed_in(viewer).get(f"/p/{project.slug}/trajectories/", {"q": typed})
    assert [each.task for each in page.context["runs"]] == [TASKS[number] for number in found]
