"""Every URL of the site."""

from django.urls import include, path

urlpatterns = [path("", include("newsroom.urls")), path("", include("annotation.urls"))]
handler400 = "newsroom.api.errors.bad_request"
handler404 = "newsroom.api.errors.not_found"
