from django.urls import path

from annotation.api import annotators as annotators_api
from annotation.api import campaigns as campaigns_api
from annotation.api import imports as imports_api
from annotation.api import versions as versions_api
from annotation.api import voting as voting_api
from annotation.views import campaigns, imports, versions, voting

urlpatterns = [
    path("vote/", voting.choose, name="vote"),
    path("vote/<int:pk>/", voting.vote, name="vote-in"),
    path("campaigns/", campaigns.index, name="campaigns"),
    path("campaigns/new/", campaigns.new, name="new-campaign"),
    path("campaigns/<int:pk>/", campaigns.results, name="campaign"),
    path("campaigns/<int:pk>/pictures/", campaigns.pictures, name="campaign-pictures"),
    path("campaigns/<int:pk>/files/", campaigns.files, name="campaign-files"),
    path("campaigns/<int:pk>/settings/", campaigns.settings, name="campaign-settings"),
    path("campaigns/<int:pk>/annotators/<int:annotator_pk>/", campaigns.exclude, name="exclude-annotator"),
    path("imports/<int:pk>/", imports.one, name="import"),
    path("imports/<int:pk>/take-back/", imports.take_back, name="take-back-import"),
    path("models/", versions.index, name="models"),
    path("models/starter/promote/", versions.promote, name="promote"),
    path("models/<int:pk>/", versions.report, name="model-report"),
    path("models/<int:pk>/promote/", versions.promote, name="promote"),
    path("models/<int:pk>/decline/", versions.decline, name="decline-model"),
    path("api/voting/", voting_api.Questions.as_view(), name="api-questions"),
    path("api/voting/<int:pk>/hand/", voting_api.Hand.as_view(), name="api-hand"),
    path("api/ballots/<uuid:token>/", voting_api.Ballot.as_view(), name="api-ballot"),
    path("api/ballots/<uuid:token>/picture/", voting_api.BallotPicture.as_view(), name="api-ballot-picture"),
    path("api/campaigns/", campaigns_api.Campaigns.as_view(), name="api-campaigns"),
    path("api/campaigns/<int:pk>/", campaigns_api.OneCampaign.as_view(), name="api-campaign"),
    path("api/campaigns/<int:pk>/results/", campaigns_api.Results.as_view(), name="api-campaign-results"),
    path("api/campaigns/<int:pk>/items/", campaigns_api.Items.as_view(), name="api-campaign-items"),
    path("api/campaigns/<int:pk>/references/", campaigns_api.References.as_view(), name="api-campaign-references"),
    path("api/campaigns/<int:pk>/votes/", campaigns_api.VoteFile.as_view(), name="api-campaign-votes"),
    path("api/campaigns/<int:pk>/grades/", campaigns_api.GradeFile.as_view(), name="api-campaign-grades"),
    path("api/campaigns/<int:pk>/pictures/", campaigns_api.PictureArchive.as_view(), name="api-campaign-pictures"),
    path("api/campaigns/<int:pk>/imports/", imports_api.Imports.as_view(), name="api-campaign-imports"),
    path("api/imports/<int:pk>/", imports_api.OneImport.as_view(), name="api-import"),
    path("api/items/<int:pk>/", campaigns_api.OneItem.as_view(), name="api-item"),
    path("api/annotators/", annotators_api.Annotators.as_view(), name="api-annotators"),
    path("api/annotators/<int:pk>/", annotators_api.OneAnnotator.as_view(), name="api-annotator"),
    path("api/trainings/", versions_api.Trainings.as_view(), name="api-trainings"),
    path("api/trainings/<int:pk>/", versions_api.OneTraining.as_view(), name="api-training"),
    path("api/models/", versions_api.Versions.as_view(), name="api-models"),
    path("api/models/<int:pk>/", versions_api.OneVersion.as_view(), name="api-model"),
    path("api/live-model/", versions_api.LiveModel.as_view(), name="api-live-model"),
]
