"""Every URL of the site."""

from django.urls import include, path

urlpatterns = [path("", include("newsroom.urls")), path("", include("annotation.urls"))]
handler400 = "newsroom.core.errors.bad_request"
handler404 = "newsroom.core.errors.not_found"
