from django.urls import include, path

SUBJECTS = ("accounts", "stories", "desk", "trust", "listening", "interest", "operations")

urlpatterns = [path("", include(f"newsroom.urls.{subject}")) for subject in SUBJECTS]
