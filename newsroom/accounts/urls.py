from django.urls import path

from newsroom.accounts import api
from newsroom.accounts.schema import Schema
from newsroom.accounts.views import people, sessions, tokens, viewing

urlpatterns = [
    path("sign-in/", sessions.SignIn.as_view(), name="sign-in"),
    path("sign-out/", sessions.sign_out, name="sign-out"),
    path("join/<str:token>/", sessions.join, name="join"),
    path("password/", sessions.password, name="password"),
    path("viewing/", viewing.viewing, name="viewing"),
    path("people/", people.listing, name="people"),
    path("people/<int:pk>/", people.change, name="change-user"),
    path("people/<int:pk>/reset/", people.reset, name="reset-user"),
    path("people/invites/<int:pk>/revoke/", people.revoke, name="revoke-invite"),
    path("api/users/", api.Users.as_view(), name="api-users"),
    path("api/users/<int:pk>/", api.OneUser.as_view(), name="api-user"),
    path("api/users/<int:pk>/reset/", api.Reset.as_view(), name="api-reset-user"),
    path("api/invites/", api.Invites.as_view(), name="api-invites"),
    path("api/invites/<int:pk>/", api.OneInvite.as_view(), name="api-invite"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="revoke-token"),
    path("api/docs/", tokens.reference, name="api-docs"),
    path("api/schema/", Schema.as_view(), name="api-schema"),
]
