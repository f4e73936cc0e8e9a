"""The product's own settings, on an installation that belongs to this test process."""

import atexit
import os

from tests.support.installation import Installation, clean_environment

SHARED_INSTALLATION = Installation(M2_LOG_EXCEPTION_TEXT="true")
atexit.register(SHARED_INSTALLATION.remove)
for name in os.environ.keys() - clean_environment().keys():
    del os.environ[name]
# Playwright runs an event loop on the thread from which tests use the ORM.
os.environ.update(SHARED_INSTALLATION.variables, DJANGO_ALLOW_ASYNC_UNSAFE="true")

from m2site.settings import *  # noqa: E402, F403
