from django.urls import path

from trajectories.otlp.views import export_traces

urlpatterns = [path("v1/traces", export_traces)]
