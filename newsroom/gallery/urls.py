from django.urls import path, re_path

from newsroom.gallery import differences, files, views
from newsroom.gallery.api import decisions, frames, lists

urlpatterns = [
    path("search/", views.search, name="search"),
    path("stories/<int:pk>/", views.gallery, name="gallery"),
    path("stories/<int:pk>/angles/", views.angles, name="angles"),
    path("stories/<int:pk>/shortlist/", views.shortlist, name="shortlist"),
    path("stories/<int:pk>/aside/", views.set_aside, name="tray"),
    path("stories/<int:pk>/aside/refused/", views.refused, name="refused"),
    path("entries/<int:pk>/", views.picture, name="picture"),
    path("entries/<int:pk>/panel/", views.panel, name="picture-panel"),
    path("api/entries/", lists.AllEntries.as_view(), name="api-search"),
    path("api/entries/<int:pk>/", lists.OneEntry.as_view(), name="api-entry"),
    path("entries/<int:pk>/differences/<int:picture>/", differences.page, name="differences"),
    path("api/entries/<int:pk>/differences/<int:picture>/", differences.Differences.as_view(), name="api-differences"),
    path("api/entries/<int:pk>/frame/", frames.Frame.as_view(), name="api-frame"),
    path("api/changes/", lists.AllChanges.as_view(), name="api-changes"),
    path("api/looks/", lists.Looks.as_view(), name="api-looks"),
    path("api/stories/<int:pk>/entries/", lists.StoryEntries.as_view(), name="api-entries"),
    path("api/stories/<int:pk>/angles/", lists.Angles.as_view(), name="api-angles"),
    path("api/stories/<int:pk>/news/", lists.StoryNews.as_view(), name="api-news"),
    path("api/stories/<int:pk>/refusals/", lists.Refusals.as_view(), name="api-refusals"),
    path("api/stories/<int:pk>/refusals/retry/", lists.RetryRefusals.as_view(), name="api-retry-refusals"),
    path("api/stories/<int:pk>/decisions/", decisions.Decisions.as_view(), name="api-decisions"),
    path("api/decisions/<int:pk>/undo/", decisions.Undo.as_view(), name="api-undo"),
    re_path(
        r"^pictures/(?P<sha256>[0-9a-f]{64})/(?P<kind>thumbnail|preview|full)\Z", files.picture, name="picture-file"
    ),
]
