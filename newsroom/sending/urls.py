from django.urls import path

from newsroom.sending import api, views

urlpatterns = [
    path("destinations/", views.listing, name="destinations"),
    path("destinations/new/", views.edit, name="new-destination"),
    path("destinations/<int:pk>/", views.edit, name="destination"),
    path("destinations/<int:pk>/check/", views.check, name="check-destination"),
    path("destinations/<int:pk>/remove/", views.remove, name="remove-destination"),
    path("stories/<int:pk>/send/", views.send, name="send"),
    path("sends/<int:pk>/dismiss/", views.dismiss, name="dismiss-send"),
    path("api/destinations/", api.Destinations.as_view(), name="api-destinations"),
    path("api/destinations/<int:pk>/", api.OneDestination.as_view(), name="api-destination"),
    path("api/destinations/<int:pk>/check/", api.CheckDestination.as_view(), name="api-check-destination"),
    path("api/stories/<int:pk>/sends/", api.Sends.as_view(), name="api-sends"),
    path("api/sends/<int:pk>/", api.OneSend.as_view(), name="api-send"),
]
