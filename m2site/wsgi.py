"""What a web process runs."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "m2site.settings")
django.setup(set_prefix=False)

from django.urls import get_resolver

from insights.serving.live import warm_up
from m2site.dispatch import application
from m2site.supervisor import die_with_parent

__all__ = ["application"]

die_with_parent()
warm_up()
# Imports every view now, so that no first request waits for it.
get_resolver().check()
