from django.urls import path, re_path

from newsroom.api import upkeep as api
from newsroom.views import upkeep

urlpatterns = [
    # With or without the slash, since not every monitor follows a redirect.
    re_path(r"^health/?\Z", upkeep.health, name="health"),
    path("status/", upkeep.status, name="status"),
    path("status/retry/", upkeep.retry, name="retry-failures"),
    path("stories/<int:pk>/delete/", upkeep.delete_story, name="delete-story"),
    path("api/status/", api.SiteStatus.as_view(), name="api-status"),
    path("api/status/retry/", api.Retry.as_view(), name="api-retry-failures"),
    path("api/stories/<int:pk>/expiry/", api.StoryExpiry.as_view(), name="api-expiry"),
]
