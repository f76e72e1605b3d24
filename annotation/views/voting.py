from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.models import Campaign
from newsroom.accounts.access import SignedIn, needs
from newsroom.models import Role


@needs(Role.ANNOTATOR)
def choose(request: SignedIn) -> HttpResponse:
    campaigns = Campaign.objects.filter(is_open=True)
    # Finished ones are offered only when there is no other, since their page says that they are finished.
    offered = list(campaigns.filter(items__missing__gt=0).distinct()) or list(campaigns[:1])
    if len(offered) == 1:
        return redirect("vote-in", offered[0].pk)
    return render(request, "annotation/choose.html", {"campaigns": offered})


@needs(Role.ANNOTATOR)
def vote(request: SignedIn, pk: int) -> HttpResponse:
    return render(request, "annotation/vote.html", {"campaign": get_object_or_404(Campaign, pk=pk)})
