from django.urls import path

from newsroom.api import people as api
from newsroom.views import accounts, people

urlpatterns = [
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", accounts.sign_out, name="sign-out"),
    path("join/<str:token>/", accounts.join, name="join"),
    path("password/", accounts.password, name="password"),
    path("people/", people.listing, name="people"),
    path("people/<int:pk>/", people.change, name="change-user"),
    path("people/<int:pk>/reset/", people.reset, name="reset-user"),
    path("people/invites/<int:pk>/revoke/", people.revoke, name="revoke-invite"),
    path("api/users/", api.Users.as_view(), name="api-users"),
    path("api/users/<int:pk>/", api.OneUser.as_view(), name="api-user"),
    path("api/users/<int:pk>/reset/", api.Reset.as_view(), name="api-reset-user"),
    path("api/invites/", api.Invites.as_view(), name="api-invites"),
    path("api/invites/<int:pk>/", api.OneInvite.as_view(), name="api-invite"),
]
