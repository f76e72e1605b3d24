from django.urls import path

from newsroom.views import accounts

urlpatterns = [
    path("sign-in/", accounts.sign_in, name="sign-in"),
    path("sign-out/", accounts.sign_out, name="sign-out"),
    path("join/<str:token>/", accounts.join, name="join"),
]
