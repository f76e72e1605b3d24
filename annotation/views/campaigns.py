"""An admin's pages for campaigns."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import ballots, campaigns, exchange, namesakes, references
from annotation.forms import CampaignForm, ImportForm, NewCampaignForm
from annotation.models import Annotator, Campaign, Import, Team
from annotation.truth import GroundTruth
from annotation.views.notices import refusal_as_notice
from newsroom.accounts.access import SignedIn, needs
from newsroom.core.validation import validated
from newsroom.models import Role, User
from ranking.errors import Refusal

CAMPAIGNS_A_PAGE, PICTURES_A_PAGE = 20, 60


@needs(Role.ADMIN)
def index(request: SignedIn) -> HttpResponse:
    page = Paginator(Campaign.objects.all(), CAMPAIGNS_A_PAGE).get_page(request.GET.get("page"))
    rows = [(campaign, campaigns.standing(campaign)) for campaign in page]
    return render(request, "annotation/campaigns.html", {"page": page, "rows": rows})


@needs(Role.ADMIN)
def new(request: SignedIn) -> HttpResponse:
    form = NewCampaignForm(request.POST, request.FILES) if request.method == "POST" else NewCampaignForm()
    if form.is_valid():
        values = dict(form.cleaned_data)
        files = values.pop("references")
        try:
            campaign = campaigns.create(created_by=request.user, **values)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            if (found := campaign.items.count()) < values["size"]:
                messages.info(request, f"Those stories had only {found:,} pictures to ask about; all were taken.")
            references.receive(campaign, files or [])
            return redirect("vote-in" if campaign.team == Team.SOLO else "campaign", campaign.pk)
    return render(request, "annotation/new_campaign.html", {"form": form})


@needs(Role.ADMIN)
def results(request: SignedIn, pk: int) -> HttpResponse:
    campaign = get_object_or_404(Campaign, pk=pk)
    context = {"campaign": campaign, "doubtful": _doubtful(campaign), **GroundTruth(campaign).results()}
    return render(request, "annotation/campaign.html", context)


def _doubtful(campaign: Campaign) -> dict[Import, dict[str, User]]:
    """The imports with names that may be users', who may have joined since."""
    files = campaign.imports.defer("votes", "grades")
    return {imported: doubts for imported in files if (doubts := namesakes.doubts(imported))}


@needs(Role.ADMIN)
@require_POST
def exclude(request: SignedIn, pk: int, annotator_pk: int) -> HttpResponse:
    annotator = get_object_or_404(Annotator, pk=annotator_pk)
    ballots.set_excluded(annotator, request.POST.get("excluded") == "yes")
    outcome = "are kept, but no longer count in any campaign" if annotator.excluded else "count again"
    messages.success(request, f"The votes of {annotator} {outcome}.")
    return redirect("campaign", pk)


@needs(Role.ADMIN)
def pictures(request: SignedIn, pk: int) -> HttpResponse:
    campaign = get_object_or_404(Campaign, pk=pk)
    items = campaign.items.with_sensitivity().select_related("picture").best_first()
    page = Paginator(items, PICTURES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "annotation/pictures.html", {"campaign": campaign, "page": page})


@needs(Role.ADMIN)
def files(request: SignedIn, pk: int) -> HttpResponse:
    campaign = get_object_or_404(Campaign, pk=pk)
    if request.method == "POST":
        with refusal_as_notice(request):
            if photos := request.FILES.getlist("references"):
                references.receive(campaign, photos)
            else:
                sent = validated(ImportForm(request.POST, request.FILES))
                read = exchange.import_votes if sent["kind"] == "votes" else exchange.import_grades
                messages.success(request, read(campaign, sent["file"], sent["file"].name, request.user))
                if sent["kind"] == "votes" and (doubtful := list(_doubtful(campaign))):
                    return redirect(doubtful[-1])
        return redirect("campaign-files", pk)
    context = {
        "campaign": campaign,
        "form": ImportForm(),
        "imports": campaign.imports.select_related("created_by").order_by("-pk"),
        "admitted": campaign.references.filter(settled=True, reason="").count(),
        "analysing": campaign.references.filter(settled=False).count(),
        "left_out": campaign.references.exclude(reason="").order_by("pk"),
    }
    return render(request, "annotation/files.html", context)


@needs(Role.ADMIN)
def settings(request: SignedIn, pk: int) -> HttpResponse:
    campaign = get_object_or_404(Campaign, pk=pk)
    form = CampaignForm(request.POST if request.method == "POST" else None, instance=Campaign.objects.get(pk=pk))
    with refusal_as_notice(request):
        if "delete" in request.POST:
            campaigns.delete(campaign)
            return redirect("campaigns")
        if form.is_valid():
            campaigns.change(Campaign.objects.get(pk=pk), form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(campaign)
    return render(request, "annotation/settings.html", {"campaign": campaign, "form": form})
