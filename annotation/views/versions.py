"""An admin's pages for retraining, its reports, and promotion and rollback."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import retraining, tasks
from annotation.models import Item, Training
from annotation.tally import TOP_GRADE
from annotation.views.notices import refusal_as_notice
from newsroom.accounts.access import SignedIn, needs
from newsroom.models import Role
from newsroom.pipeline import rescoring
from ranking import predicting
from ranking.learning.retraining.measures import MEASURES
from ranking.models import ModelVersion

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
    context = {
        "page": Paginator(versions, VERSIONS_A_PAGE).get_page(request.GET.get("page")),
        "live": retraining.version_of(predicting.live_key()),
        "training": Training.objects.order_by("-pk").first(),
        "graded": Item.objects.filter(campaign__teaches=True).graded().values("picture").distinct().count(),
        "rescoring": rescoring.outdated().count(),
    }
    return render(request, "annotation/models.html", context)


@needs(Role.ADMIN)
@require_POST
def promote(request: SignedIn, pk: int | None = None) -> HttpResponse:
    version = None if pk is None else get_object_or_404(ModelVersion, pk=pk)
    with refusal_as_notice(request):
        predicting.promote(version)
        name = f"Version {pk}" if version else "The starter model"
        messages.success(request, f"{name} is live. Open galleries keep their order until they are refreshed.")
    return redirect("models")


@needs(Role.ADMIN)
def report(request: SignedIn, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion.objects.defer("weights"), pk=pk)
    found = version.report
    shown = {top["item"] for model in found["models"] for top in model["top"]}
    items = Item.objects.filter(picture__sha256__in=shown).showable().with_sensitivity()
    sensitive = {item.picture.sha256: item.sensitive for item in items.select_related("picture")}
    context = {
        "version": version,
        "report": found,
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
        "top": [
            {"item": top["item"], "grade": top["share"] * TOP_GRADE, "sensitive": sensitive[top["item"]]}
            for top in model["top"]
            if top["item"] in sensitive  # not since erased
        ],
    }
