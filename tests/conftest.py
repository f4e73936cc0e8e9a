import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.fixtures", "tests.support.browser"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if not {"database", "new_installation"} & set(item.fixturenames):
        item.add_marker("one_profile")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Tests of the shared server go last, since its worker would take the jobs that other tests run themselves.

    Those in a browser go last of all: Playwright keeps an event loop running, which `asyncio.run` refuses.
    """
    items.sort(key=lambda item: ("browser" in item.fixturenames, "server" in item.fixturenames))
