from django.urls import path

from newsroom.api import decisions
from newsroom.api import gallery as api
from newsroom.views import gallery

urlpatterns = [
    path("search/", gallery.search, name="search"),
    path("stories/<int:pk>/", gallery.gallery, name="gallery"),
    path("stories/<int:pk>/shortlist/", gallery.shortlist, name="shortlist"),
    path("stories/<int:pk>/aside/", gallery.set_aside, name="tray"),
    path("stories/<int:pk>/aside/refused/", gallery.refused, name="refused"),
    path("entries/<int:pk>/", gallery.picture, name="picture"),
    path("entries/<int:pk>/panel/", gallery.panel, name="picture-panel"),
    path("api/entries/", api.AllEntries.as_view(), name="api-search"),
    path("api/entries/<int:pk>/", api.OneEntry.as_view(), name="api-entry"),
    path("api/looks/", api.Looks.as_view(), name="api-looks"),
    path("api/stories/<int:pk>/entries/", api.StoryEntries.as_view(), name="api-entries"),
    path("api/stories/<int:pk>/news/", api.StoryNews.as_view(), name="api-news"),
    path("api/stories/<int:pk>/refusals/", api.Refusals.as_view(), name="api-refusals"),
    path("api/stories/<int:pk>/refusals/retry/", api.RetryRefusals.as_view(), name="api-retry-refusals"),
    path("api/stories/<int:pk>/decisions/", decisions.Decisions.as_view(), name="api-decisions"),
    path("api/decisions/<int:pk>/undo/", decisions.Undo.as_view(), name="api-undo"),
]
