"""An admin's pages for retraining, its reports, and promotion and rollback."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import choices, questions, retraining, tasks
from annotation.models import Item, Training
from annotation.tally import TOP_GRADE
from annotation.views.notices import refusal_as_notice
from newsroom.accounts.access import SignedIn, needs
from newsroom.models import Role, Story
from newsroom.models.visibility import is_hidden, is_sensitive
from newsroom.pipeline import rescoring
from ranking import predicting
from ranking.learning.retraining import gate
from ranking.learning.retraining.measures import MEASURES
from ranking.models import ModelVersion, Picture

VERSIONS_A_PAGE = 20
MODELS = {
    "live": "Live at the time",
    "GBT_V": "Visual",
    "GBT_C": "Concepts",
    "GBT_S": "Social",
    "GBT_F": "Full: this version",
}
FEATURES = {
    "concepts_yes": "concepts, ΣPy",
    "concepts_no": "concepts, ΣPn",
    "thirds": "rule of thirds",
    "reposts": "reposts, #RT",
    "followers": "followers, #FL",
    "posts": "posts, #UN",
    "copy_posts": "posts of copies, #DD",
}


@needs(Role.ADMIN)
def index(request: SignedIn) -> HttpResponse:
    if request.method == "POST":
        with refusal_as_notice(request):
            tasks.start_retraining(request.user)
        return redirect("models")
    versions = ModelVersion.objects.defer("weights", "trained_on").order_by("-pk")
    page, teaching = Paginator(versions, VERSIONS_A_PAGE).get_page(request.GET.get("page")), questions.teaching()
    context = {
        "page": page,
        "versions": [(version, gate.summary(version.report)) for version in page],
        "caveat": teaching.caveat,
        "chosen": len(choices.choices()) if teaching.includes_decisions else 0,
        "live": predicting.version_of(predicting.live_key()),
        "training": Training.objects.order_by("-pk").first(),
        "graded": Item.objects.filter(campaign__in=teaching.campaigns).graded().values("picture").distinct().count(),
        "rescoring": rescoring.outdated().count(),
    }
    return render(request, "annotation/models.html", context)


@needs(Role.ADMIN)
@require_POST
def promote(request: SignedIn, pk: int | None = None) -> HttpResponse:
    version = None if pk is None else get_object_or_404(ModelVersion, pk=pk)
    with refusal_as_notice(request):
        retraining.promote(version)
        name = f"Version {pk}" if version else "The starter model"
        messages.success(request, f"{name} is live. Open galleries keep their order until they are refreshed.")
    return redirect("models")


@needs(Role.ADMIN)
@require_POST
def decline(request: SignedIn, pk: int) -> HttpResponse:
    ModelVersion.objects.filter(pk=pk).update(offered=False)
    return redirect("models")


@needs(Role.ADMIN)
def report(request: SignedIn, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion.objects.defer("weights"), pk=pk)
    found = version.report
    names = dict(Story.objects.values_list("pk", "name"))
    stories = [{**row, "name": names[row["story"]]} for row in found.get("stories", []) if row["story"] in names]
    tops = [model["top"] for model in found["models"]]
    pairs = [(story["name"], story["top"]["before"], story["top"]["after"]) for story in stories if "top" in story]
    if tops and not pairs:
        pairs = [("the held-out pictures", tops[0], tops[-1])]
    sensitive = _sensitivity({top["item"] for shown in (*tops, *(p[1] + p[2] for p in pairs)) for top in shown})
    context = {
        "version": version,
        "report": found,
        "summary": gate.summary(found),
        "stories": stories,
        "changes": [
            {"name": name, "before": _pictures(before, sensitive), "after": _pictures(after, sensitive, before)}
            for name, before, after in pairs
        ],
        "titles": MEASURES.values(),
        "models": [_model(model, sensitive) for model in found["models"]],
        "features": [
            {**row, "name": FEATURES.get(row["feature"], row["feature"].replace("_", " "))} for row in found["features"]
        ],
        "longest": {kind: max(row[kind] for row in found["features"]) or 1 for kind in ("gain", "cover")},
        "ticks": [{"value": tick / 4, "x": tick * 120, "y": 300 - tick * 75} for tick in range(5)],
    }
    return render(request, "annotation/report.html", context)


def _model(model: dict[str, Any], sensitive: dict[str, bool]) -> dict[str, Any]:
    cells = []
    for name in MEASURES:
        lead = model["lead_over_live"].get(name)
        tone = "" if not lead else "better" if lead[0] > 0 else "worse" if lead[1] < 0 else ""
        cells.append(
            {"value": model["measures"][name], "lead": lead and f"{lead[0]:+.3f} to {lead[1]:+.3f}", "tone": tone}
        )
    return {
        "name": model["name"],
        "title": MODELS[model["name"]],
        "cells": cells,
        "points": " ".join(f"{480 * recall:.0f},{300 * (1 - precision):.1f}" for recall, precision in model["curve"]),
        "top": _pictures(model["top"], sensitive),
    }


def _sensitivity(shown: set[str]) -> dict[str, bool]:
    """By hash, without the pictures that have since been erased, hidden or found manipulated."""
    sound = Picture.objects.filter(~is_hidden(), sha256__in=shown, erased=False, manipulated=False)
    flagged = Q(pk__in=Item.objects.filter(flagged=True).values("picture"))
    return dict(sound.annotate(veiled=flagged | is_sensitive()).values_list("sha256", "veiled"))


def _pictures(tops: list[Any], sensitive: dict[str, bool], before: list[Any] | None = None) -> list[dict[str, Any]]:
    known = {top["item"] for top in before or tops}
    return [
        top | {"grade": top.get("share", 0) * TOP_GRADE, "sensitive": sensitive[item], "new": item not in known}
        for top in tops
        if (item := top["item"]) in sensitive
    ]
