from django.urls import path, re_path

from newsroom.operations import api, views

urlpatterns = [
    # With or without the slash, since not every monitor follows a redirect.
    re_path(r"^health/?\Z", views.health, name="health"),
    path("status/", views.status, name="status"),
    path("status/retry/", views.retry, name="retry-failures"),
    path("api/status/", api.SiteStatus.as_view(), name="api-status"),
    path("api/status/retry/", api.Retry.as_view(), name="api-retry-failures"),
]
