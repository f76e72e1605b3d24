from django.urls import path

from newsroom.export import api, views

urlpatterns = [
    path("entries/<int:pk>/download/", views.download, name="download"),
    path("stories/<int:pk>/export/", views.export, name="export"),
    path("api/entries/<int:pk>/download/", api.Download.as_view(), name="api-download"),
    path("api/stories/<int:pk>/export/", api.Export.as_view(), name="api-export"),
]
