from django.urls import path

from insights.review.pages import bank, insight, merge, queue, undo, writing

urlpatterns = [
    path("queue/", queue.queue, name="queue"),
    path("queue/<str:id>/", queue.item, name="queue-item"),
    path("bank/", bank.bank, name="bank"),
    path("bank/<str:id>/", insight.insight_page, name="insight"),
    path("bank/<str:id>/edit/", writing.edit, name="insight-edit"),
    path("bank/<str:id>/related/", insight.related, name="insight-related"),
    path("write/", writing.write, name="insight-new"),
    path("write/condition/", writing.condition, name="condition-preview"),
    path("merge/", merge.merge, name="merge"),
    path("undo/<int:decision>/", undo.undo, name="undo"),
]
