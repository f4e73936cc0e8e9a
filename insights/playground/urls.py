from django.urls import path

from insights.playground import views

urlpatterns = [path("playground/", views.playground, name="playground")]
