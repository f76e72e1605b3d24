from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation import ballots
from annotation.models import Annotator, Campaign
from newsroom.accounts.access import SignedIn, needs
from newsroom.models import Role


@needs(Role.ANNOTATOR)
def choose(request: SignedIn) -> HttpResponse:
    annotator, campaigns = Annotator.of(request.user), Campaign.objects.filter(is_open=True)
    offered = [(campaign, left) for campaign in campaigns if (left := ballots.left(campaign, annotator))]
    if len(offered) == 1:
        return redirect("vote-in", offered[0][0].pk)
    context = {"offered": offered, "campaigns": campaigns, "annotator": annotator}
    return render(request, "annotation/choose.html", context)


@needs(Role.ANNOTATOR)
def vote(request: SignedIn, pk: int) -> HttpResponse:
    return render(request, "annotation/vote.html", {"campaign": get_object_or_404(Campaign, pk=pk)})
