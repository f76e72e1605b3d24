from django.urls import path

from newsroom.trust import api, views

urlpatterns = [
    path("entries/<int:pk>/verification/", views.verify, name="verify"),
    path("entries/<int:pk>/permission/", views.clear, name="clear"),
    path("entries/<int:pk>/original/", views.attach_original, name="attach-original"),
    path("api/entries/<int:pk>/trust/", api.Trust.as_view(), name="api-trust"),
    path("api/entries/<int:pk>/verification/", api.Verify.as_view(), name="api-verify"),
    path("api/entries/<int:pk>/permission/", api.Clear.as_view(), name="api-clear"),
    path("api/entries/<int:pk>/original/", api.AttachOriginal.as_view(), name="api-original"),
]
