"""Publishers: uploading their analytics, what was learnt, and ordering candidate pictures."""

from pathlib import PurePath
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from newsroom.accounts.access import SignedIn, needs
from newsroom.interest import candidates, drafts, illustrations
from newsroom.interest.analytics import open_export
from newsroom.interest.charts import chart_of
from newsroom.interest.forms import ColumnsForm, CompareForm, SettingsForm, UploadForm
from newsroom.interest.importing import delete_publisher, import_export
from newsroom.models import Article, Illustration, Publisher, Role
from newsroom.pipeline.estimates import obstacle
from newsroom.pipeline.providers import provider_name
from ranking.errors import Refusal
from ranking.models import State

PUBLISHERS_A_PAGE = 100
PREVIEW_ROWS = 5
FAILURES_SHOWN = 20


def publishers(request: SignedIn) -> HttpResponse:
    if request.method == "POST" and not request.user.is_admin:
        raise PermissionDenied
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = UploadForm(*sent, initial={"into": request.GET.get("into")})
    if form.is_valid():
        into = form.cleaned_data.pop("into")
        drafts.discard(request.session.get("analytics", {}))
        request.session["analytics"] = drafts.keep(form.cleaned_data)
        return redirect(reverse("analytics-columns") + (f"?into={into.pk}" if into else ""))
    page = Paginator(Publisher.listed(), PUBLISHERS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "interest/publishers.html", {"form": form, "page": page})


@needs(Role.ADMIN)
def columns(request: SignedIn) -> HttpResponse:
    if not (draft := request.session.get("analytics")):
        return redirect("publishers")
    file = drafts.stored(*draft["file"])
    if request.method == "POST" and request.POST.get("draft") != draft["file"][1]:
        raise Refusal("Another export was uploaded since this preview. Upload this one again.")
    try:
        with illustrations.unpacked(file, None) as (stream, name, _):
            table = open_export(stream, name)
    except Refusal as refusal:
        drafts.discard(request.session.pop("analytics"))
        messages.error(request, str(refusal))
        return redirect("publishers")

    sent = request.POST if request.method == "POST" else None
    form = ColumnsForm(sent, table, name=PurePath(table.name).stem, into=request.GET.get("into"))
    context = {"form": form, "draft": draft["file"][1], "name": table.name, "header": table.header}
    context |= {"rows": table.rows[:PREVIEW_ROWS], "count": len(table)}
    del table
    if form.is_valid():
        try:
            archive = drafts.stored(*draft["pictures"]) if "pictures" in draft else None
            receipt = import_export(file, archive, form.options())
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            drafts.discard(request.session.pop("analytics"))
            messages.success(request, str(receipt))
            return redirect(receipt.publishers[0] if len(receipt.publishers) == 1 else "publishers")
    return render(request, "interest/columns.html", context)


def publisher(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Publisher.listed(), pk=pk)
    if request.method == "POST" and not request.user.is_admin:
        raise PermissionDenied
    form = SettingsForm(request.POST if request.method == "POST" else None, instance=Publisher.listed().get(pk=pk))
    if form.is_valid():
        found.revise(**form.cleaned_data)
        return redirect(found)
    refused = Illustration.objects.filter(Q(state=State.REFUSED) | Q(picture__state=State.REFUSED))
    failures = found.articles.filter(illustration__in=refused).select_related("illustration__picture").order_by("key")
    context = {
        "publisher": found,
        "form": form,
        "obstacle": obstacle(found),
        "provider": provider_name(found.provider),
        "chart": chart_of(found) if found.method and found.readable else None,
        "waiting": Article.awaiting_pictures().filter(publisher=found).count() if found.learning else 0,
        "failures": Paginator(failures, FAILURES_SHOWN).get_page(request.GET.get("page")),
    }
    return render(request, "interest/publisher.html", context)


def compare(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Publisher.listed(), pk=pk)
    latest = found.stories.order_by("pk").last()
    form = CompareForm(request.POST or request.GET or None, initial={"story": latest}, label_suffix="")
    files = [*map(drafts.sent, request.FILES.getlist("pictures"))]
    context: dict[str, Any] = {"publisher": found, "form": form, "most": candidates.MAX_CANDIDATES}
    if form.is_valid():
        headline, story = form.cleaned_data["headline"], form.cleaned_data["story"]
        try:
            if files or (request.method == "POST" and not story):
                context["candidates"] = candidates.order(found, files, headline)
            elif request.method == "POST":
                # With an address of its own, the ranking can be shared, and come back to from a picture.
                return redirect(f"{request.path}?{urlencode({'story': story.pk, 'headline': headline})}")
            elif story and "headline" in request.GET:
                context["candidates"] = candidates.order_story(found, story, headline)
                context |= {"story": story, "waiting": candidates.ranked(story).filter(provisional=True).count()}
        except Refusal as refusal:
            context["error"] = str(refusal)
    context["obstacle"] = obstacle(found, candidates="story" not in context)
    context["unfit"] = {candidate.fits for candidate in context.get("candidates", ())} - {None} == {False}
    return render(request, "interest/compare.html", context)


@needs(Role.ADMIN)
@require_POST
def delete(request: SignedIn, pk: int) -> HttpResponse:
    found = get_object_or_404(Publisher.listed(), pk=pk)
    delete_publisher(found)
    messages.success(request, f"{found} and its analytics are deleted.")
    return redirect("publishers")
