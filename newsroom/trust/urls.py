from django.urls import path

from newsroom.trust import api, views

urlpatterns = [
    path("permissions/<int:pk>/proof", views.proof, name="proof"),
    path("api/entries/<int:pk>/trust/", api.Trust.as_view(), name="api-trust"),
    path("api/entries/<int:pk>/verification/", api.Verify.as_view(), name="api-verify"),
    path("api/entries/<int:pk>/permission/", api.Clear.as_view(), name="api-clear"),
    path("api/entries/<int:pk>/original/", api.AttachOriginal.as_view(), name="api-original"),
]
