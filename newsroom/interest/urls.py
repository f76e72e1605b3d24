from django.urls import path

from newsroom.interest import api, views

urlpatterns = [
    path("publishers/", views.publishers, name="publishers"),
    path("publishers/columns/", views.columns, name="analytics-columns"),
    path("publishers/<int:pk>/", views.publisher, name="publisher"),
    path("publishers/<int:pk>/compare/", views.compare, name="compare-candidates"),
    path("publishers/<int:pk>/delete/", views.delete, name="delete-publisher"),
    path("api/analytics/", api.Analytics.as_view(), name="api-analytics"),
    path("api/publishers/", api.Publishers.as_view(), name="api-publishers"),
    path("api/publishers/<int:pk>/", api.OnePublisher.as_view(), name="api-publisher"),
    path("api/publishers/<int:pk>/subjects/", api.Subjects.as_view(), name="api-subjects"),
    path("api/publishers/<int:pk>/candidates/", api.Candidates.as_view(), name="api-candidates"),
    path("api/entries/<int:pk>/interest/", api.EntryInterest.as_view(), name="api-entry-interest"),
]
