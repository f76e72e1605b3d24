from django.urls import path

from newsroom.listening import api
from newsroom.listening.views import deletions, services, sources

urlpatterns = [
    path("stories/<int:pk>/sources/", sources.page, name="sources"),
    path("stories/<int:pk>/sources/states/", sources.states, name="source-states"),
    path("stories/<int:pk>/sources/add/", sources.add, name="add-source"),
    path("stories/<int:pk>/sources/<int:source_id>/", sources.change, name="change-source"),
    path("stories/<int:pk>/mutes/", sources.mute, name="mute"),
    path("stories/<int:pk>/mutes/<int:mute_id>/", sources.unmute, name="unmute"),
    path("stories/<int:pk>/close/", sources.close, name="close-story"),
    path("stories/<int:pk>/evidence/", deletions.evidence, name="evidence"),
    path("evidence/<int:pk>/file", deletions.evidence_file, name="evidence-file"),
    path("alerts/", deletions.alerts, name="alerts"),
    path("notices/<int:pk>/dismiss/", deletions.dismiss, name="dismiss-notice"),
    path("services/", services.page, name="services"),
    path("api/stories/<int:story_id>/listening/", api.Listening.as_view(), name="api-listening"),
    path("api/stories/<int:story_id>/sources/", api.Sources.as_view(), name="api-sources"),
    path("api/stories/<int:story_id>/mutes/", api.Mutes.as_view(), name="api-mutes"),
    path("api/sources/<int:pk>/", api.OneSource.as_view(), name="api-source"),
    path("api/mutes/<int:pk>/", api.OneMute.as_view(), name="api-mute"),
    path("api/notices/", api.Notices.as_view(), name="api-notices"),
    path("api/notices/<int:pk>/", api.OneNotice.as_view(), name="api-notice"),
]
