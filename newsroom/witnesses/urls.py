from django.urls import path

from newsroom.witnesses import api, public, views

urlpatterns = [
    path("witness/<str:token>/", public.page, name="witness"),
    path("witness/<str:token>/picture", public.picture, name="witness-picture"),
    path("witness/<str:token>/sent/<str:receipt>/", public.receipt, name="witness-receipt"),
    path("stories/<int:pk>/readers/", views.readers, name="readers"),
    path("witness-links/<int:pk>/revoke/", views.revoke, name="revoke-witness-link"),
    path("terms/", views.terms, name="terms"),
    path("api/entries/<int:pk>/witnesses/", api.Witnesses.as_view(), name="api-witnesses"),
    path("api/entries/<int:pk>/witnesses/confirm/", api.Confirm.as_view(), name="api-confirm-answer"),
    path("api/entries/<int:pk>/witnesses/dismiss/", api.Dismiss.as_view(), name="api-dismiss-answer"),
    path("api/witness-links/<int:pk>/", api.OneLink.as_view(), name="api-witness-link"),
    path("api/stories/<int:pk>/readers/", api.ReadersPage.as_view(), name="api-readers"),
    path("api/terms/", api.Terms.as_view(), name="api-terms"),
]
