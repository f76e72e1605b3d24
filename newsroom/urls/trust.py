from django.urls import path

from newsroom.api import export as export_api
from newsroom.api import trust as trust_api
from newsroom.api.schema import Schema
from newsroom.views import tokens, trust

urlpatterns = [
    path("entries/<int:pk>/verification/", trust.verify, name="verify"),
    path("entries/<int:pk>/permission/", trust.clear, name="clear"),
    path("entries/<int:pk>/original/", trust.attach_original, name="attach-original"),
    path("entries/<int:pk>/download/", trust.download, name="download"),
    path("stories/<int:pk>/export/", trust.export, name="export"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="revoke-token"),
    path("api/docs/", tokens.reference, name="api-docs"),
    path("api/schema/", Schema.as_view(), name="api-schema"),
    path("api/entries/<int:pk>/trust/", trust_api.Trust.as_view(), name="api-trust"),
    path("api/entries/<int:pk>/verification/", trust_api.Verify.as_view(), name="api-verify"),
    path("api/entries/<int:pk>/permission/", trust_api.Clear.as_view(), name="api-clear"),
    path("api/entries/<int:pk>/original/", trust_api.AttachOriginal.as_view(), name="api-original"),
    path("api/entries/<int:pk>/download/", export_api.Download.as_view(), name="api-download"),
    path("api/stories/<int:pk>/export/", export_api.Export.as_view(), name="api-export"),
]
