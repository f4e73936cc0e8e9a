from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.runs import lines, run

PAGES = ["", "activity/", "jobs/", "start/", "uploads/", "trajectories/", "settings/"]
PAGES += ["settings/members/", "settings/keys/", "settings/audit/"]


def test_pages_keep_their_number_of_queries(project, owner, signed_in, upload, add_insight, make_user, make_key):
    client = signed_in(owner)

    def counts_after_adding(first, count):
        for number in range(first, first + count):
            sent = upload({f"{each}.jsonl": lines(run(f"{number}-{each}", steps=count + 1)) for each in range(count)})
            add_insight(f"Rule {number}.", approve=False)
            make_user("member", project, "viewer"), make_key(project)
        counts = []
        for page in [*PAGES, f"uploads/{sent['id']}/", f"trajectories/{project.trajectories.last().pk}/"]:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(f"/p/{project.slug}/{page}").status_code == 200
            counts.append(len(queries))
        return counts

    assert counts_after_adding(0, 1) == counts_after_adding(1, 4)
