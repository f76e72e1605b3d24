"""The pages of pictures. Each is the same grid and viewer over another list."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from newsroom.accounts.access import SignedIn
from newsroom.gallery import decisions, query, tray
from newsroom.gallery.angles import angles_of
from newsroom.gallery.details import details_of
from newsroom.gallery.filters import FILTERS, IN_VIEW, sort_in_force, sorts_of
from newsroom.gallery.params import Showing
from newsroom.models import Entry, Story, Upload
from newsroom.models.gallery import Action
from newsroom.models.stories import Topic
from newsroom.pipeline import changes
from newsroom.pipeline.reasons import REASONS
from ranking.models import State

REFUSALS = 100
SHOWN_AN_ANGLE = 3
# Parameters that are no part of a list's own address.
FLEETING = {"cursor", "picture", "part", "only"}


@require_safe
def gallery(request: SignedIn, pk: int) -> HttpResponse:
    return _desk(request, "gallery", get_object_or_404(Story, pk=pk))


@require_safe
def picture(request: SignedIn, pk: int) -> HttpResponse:
    entry = get_object_or_404(query.showable(), pk=pk)
    return _desk(request, "gallery", entry.story, picture=pk)


@require_safe
def angles(request: SignedIn, pk: int) -> HttpResponse:
    story = get_object_or_404(Story, pk=pk)
    found = angles_of(story)
    shown = {entry.pk: entry for entry in query.loaded(pk for angle in found for pk in angle.entries[:SHOWN_AN_ANGLE])}
    cards = [(angle, [shown[pk] for pk in angle.entries if pk in shown]) for angle in found]
    return render(request, "gallery/angles.html", {"story": story, "cards": cards})


@require_safe
def shortlist(request: SignedIn, pk: int) -> HttpResponse:
    # A pick that proves to be a fake stays in sight, with its warning, until an editor takes it off.
    return _desk(request, "shortlist", get_object_or_404(Story, pk=pk), status="picked", shelf="all", shortlist=True)


@require_safe
def set_aside(request: SignedIn, pk: int) -> HttpResponse:
    return _desk(request, "tray", get_object_or_404(Story, pk=pk), status="any", shelf="aside")


@require_safe
def search(request: SignedIn) -> HttpResponse:
    return _desk(request, "search", None)


@require_safe
def panel(request: SignedIn, pk: int) -> HttpResponse:
    details = details_of(get_object_or_404(query.showable(), pk=pk), request.GET.get("copies", 1))
    return render(request, "gallery/panel.html", {"details": details})


@require_http_methods(["GET", "HEAD", "POST"])
def refused(request: SignedIn, pk: int) -> HttpResponse:
    story = get_object_or_404(Story, pk=pk)
    if request.method == "POST":
        count = tray.fetch_again(story)
        messages.success(request, f"{count:,} picture{pluralize(count)} will be fetched again.")
        return redirect("refused", pk)
    refusals = tray.refusals(story)
    context = {
        "page": Paginator(refusals.order_by("pk"), REFUSALS).get_page(request.GET.get("page")),
        "causes": refusals.values_list("cause").annotate(count=Count("pk")).order_by("-count", "cause")[:10],
        "uploads": Upload.objects.filter(story=story, state=State.REFUSED),
        "unfetched": tray.unfetched(story).exists(),
    }
    return render(request, "gallery/refused.html", {"story": story, **context, **_tray(story)})


def _desk(request: SignedIn, layout: str, story: Story | None, **fixed: Any) -> HttpResponse:
    """`layout` names the template and the URL. `fixed` are parameters that the page's address cannot change."""
    asked = Showing.read(request.GET) | fixed
    wished, asked["sort"] = asked["sort"], sort_in_force(story, asked["sort"])
    # Read before the entries, so that a decision made meanwhile is heard of.
    decided = changes.latest(story)
    if asked.get("only"):
        page = query.Page(query.loaded(asked["only"]), 0)
    elif story or asked.get("q") or asked.keys() & {"like", "look"}:
        page = query.page(story, asked)
    else:
        page = query.Page([], 0)

    spelled = {name: value for name, value in request.GET.items() if value and name in asked.keys() - FLEETING}
    if unestimated := wished != asked["sort"]:
        del spelled["sort"]
    path = reverse(layout, args=[story.pk] if story else [])
    context: dict[str, Any] = {
        "layout": layout,
        "story": story,
        "asked": asked,
        "spelled": spelled,
        "page": page,
        "path": path,
        "address": f"{path}?{urlencode(spelled)}" if spelled else path,
        "query": urlencode(spelled | fixed),
        "decided": decided,
        "unestimated": unestimated,
        "remarks": _remarks(page.entries) if layout == "shortlist" else {},
    }
    if "part" in asked:
        return render(request, "gallery/results.html", context)

    if "picture" in asked:
        if opened := query.loaded([changes.successor(asked["picture"]) or asked["picture"]]):
            context |= {"opened": opened, "details": details_of(opened[0])}
        else:
            messages.warning(request, "That picture has been removed.")
    if layout == "tray" and story:
        context |= _tray(story)
    elif layout != "shortlist":
        context |= _controls(story, asked)
    return render(request, f"gallery/{layout}.html", context)


def _controls(story: Story | None, asked: query.Asked) -> dict[str, Any]:
    folded = [name for name in FILTERS if name not in IN_VIEW]
    return {
        "topic": Topic.objects.filter(story=story).exclude(vector=b"").only("phrases").first() if story else None,
        "sorts": sorts_of(story),
        "filters": [(name, FILTERS[name], asked.get(name)) for name in IN_VIEW],
        "folded": [(name, FILTERS[name], asked.get(name)) for name in folded],
        "unfolded": asked["fold"] == "none" or asked.keys() & {*folded, "since", "until"},
    }


def _tray(story: Story) -> dict[str, Any]:
    counts = tray.counts(story)
    return {
        "kinds": [(kind, *REASONS[kind], count) for kind, count in counts.items()],
        "aside_count": sum(counts.values()),
        "refused_count": tray.refusals(story).count() + story.uploads.filter(state=State.REFUSED).count(),
    }


def _remarks(entries: list[Entry]) -> dict[int, list[Any]]:
    """For each entry, who picked it and its notes, oldest first."""
    made = decisions.standing().filter(copies__entry__in=entries, action__in=[Action.PICK, Action.NOTE])
    remarks: dict[int, list[Any]] = {}
    for decision in made.annotate(entry=F("copies__entry")):
        later = remarks.setdefault(decision.entry, [])
        if decision not in later and (decision.text or all(other.text for other in later)):
            later.insert(0, decision)
    return remarks
