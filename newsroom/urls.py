from django.urls import include, path

FEATURES = ["accounts", "stories", "gallery", "trust", "export", "witnesses", "sending", "handover"]
FEATURES += ["listening", "interest", "operations"]

urlpatterns = [path("", include(f"newsroom.{feature}.urls")) for feature in FEATURES]
