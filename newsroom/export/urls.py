from django.urls import path

from newsroom.export import views
from newsroom.export.api import files, finishing

urlpatterns = [
    path("entries/<int:pk>/download/", views.download, name="download"),
    path("stories/<int:pk>/export/", views.export, name="export"),
    path("api/entries/<int:pk>/download/", files.Download.as_view(), name="api-download"),
    path("api/stories/<int:pk>/export/", files.Export.as_view(), name="api-export"),
    path("api/entries/<int:pk>/caption/", finishing.Caption.as_view(), name="api-caption"),
    path("api/entries/<int:pk>/crop/", finishing.Crop.as_view(), name="api-crop"),
]
