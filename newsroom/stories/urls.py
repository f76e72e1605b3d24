from django.urls import path

from newsroom.stories import api, views

urlpatterns = [
    path("", views.home, name="home"),
    path("stories/<int:pk>/settings/", views.settings, name="story-settings"),
    path("stories/<int:pk>/upload/", views.upload, name="upload"),
    path("api/stories/", api.Stories.as_view(), name="api-stories"),
    path("api/stories/<int:pk>/", api.OneStory.as_view(), name="api-story"),
    path("api/stories/<int:pk>/uploads/", api.Uploads.as_view(), name="api-uploads"),
    path("api/stories/<int:pk>/links/", api.Links.as_view(), name="api-links"),
    path("api/stories/<int:pk>/progress/", api.StoryProgress.as_view(), name="api-progress"),
    path("stories/<int:pk>/delete/", views.delete_story, name="delete-story"),
    path("api/stories/<int:pk>/expiry/", api.StoryExpiry.as_view(), name="api-expiry"),
]
