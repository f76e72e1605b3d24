from django.urls import path, re_path

from newsroom.api import stories as api
from newsroom.views import files, stories

urlpatterns = [
    path("", stories.home, name="home"),
    path("stories/<int:pk>/settings/", stories.settings, name="story-settings"),
    path("stories/<int:pk>/upload/", stories.upload, name="upload"),
    re_path(
        r"^pictures/(?P<sha256>[0-9a-f]{64})/(?P<kind>thumbnail|preview|full)\Z", files.picture, name="picture-file"
    ),
    path("api/stories/", api.Stories.as_view(), name="api-stories"),
    path("api/stories/<int:pk>/", api.OneStory.as_view(), name="api-story"),
    path("api/stories/<int:pk>/uploads/", api.Uploads.as_view(), name="api-uploads"),
    path("api/stories/<int:pk>/progress/", api.StoryProgress.as_view(), name="api-progress"),
]
