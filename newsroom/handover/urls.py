from django.urls import path

from newsroom.handover import api, views

urlpatterns = [
    path("waiting/", views.waiting, name="waiting"),
    path("stories/<int:pk>/handover/", views.page, name="handover"),
    path("api/waiting/", api.Waiting.as_view(), name="api-waiting"),
    path("api/stories/<int:pk>/note/", api.PinnedNote.as_view(), name="api-note"),
]
