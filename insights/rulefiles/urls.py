from django.urls import path

from insights.rulefiles import pages

urlpatterns = [
    path("import/", pages.choose_files, name="rule-import"),
    path("import/confirm/", pages.confirm_import, name="rule-import-confirm"),
    path("import/packs/<slug:name>/", pages.starter_pack, name="rule-pack"),
    path("import/<uuid:id>/", pages.import_result, name="rule-import-result"),
    path("export/", pages.export, name="rule-export"),
]
