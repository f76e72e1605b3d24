"""Notices of deleted posts, and the records that admins keep of them."""

import io

from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from newsroom.accounts.access import SignedIn, needs
from newsroom.models import Role, Story
from newsroom.models.deletions import Evidence, Notice

RECORDS_A_PAGE = 50


def alerts(request: SignedIn) -> HttpResponse:
    """The banners, for pages that stay open while a story runs."""
    return render(request, "listening/alerts.html")


@require_POST
def dismiss(request: SignedIn, pk: int) -> HttpResponse:
    Notice.objects.filter(pk=pk, user=request.user).delete()
    back = request.headers.get("Referer")
    return redirect(back if back and url_has_allowed_host_and_scheme(back, request.get_host()) else "home")


@needs(Role.ADMIN)
def evidence(request: SignedIn, pk: int) -> HttpResponse:
    story = get_object_or_404(Story, pk=pk)
    page = Paginator(story.evidence.defer("file").order_by("-pk"), RECORDS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "listening/evidence.html", {"story": story, "page": page})


@needs(Role.ADMIN)
def evidence_file(request: SignedIn, pk: int) -> FileResponse:
    record = get_object_or_404(Evidence, pk=pk)
    name = f"evidence-{pk}.{record.format.lower()}"
    return FileResponse(
        io.BytesIO(record.file), as_attachment=True, filename=name, headers={"Cache-Control": "no-store"}
    )
