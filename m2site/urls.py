from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt

from m2site.api import api
from m2site.metrics import metrics
from teams.problems import problem


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "alive"})


@csrf_exempt
def no_such_call(request: HttpRequest) -> HttpResponse:
    return problem(404, "The API has no such call. /api/v1/docs lists them.")


def _found(*patterns: str) -> list[str]:
    root = settings.SITE_DIR.parent
    paths = [path for pattern in patterns for path in sorted(root.glob(pattern))]
    return [".".join(path.relative_to(root).with_suffix("").parts) for path in paths]


urlpatterns = [
    path("api/v1/", api.urls),
    re_path("^api/", no_such_call),
    path("healthz", healthz),
    path("metrics", metrics),
    *[
        path("", include(module))
        for module in _found("teams/**/root_urls.py", "trajectories/**/root_urls.py", "insights/**/root_urls.py")
    ],
    *[
        path("p/<slug:slug>/", include(module))
        for module in _found("teams/**/urls.py", "trajectories/**/urls.py", "insights/**/urls.py")
    ],
]
