"""An admin's page for one imported file: who its workers are, and taking it back."""

from collections.abc import Sequence

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models.functions import Lower
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import imports, namesakes
from annotation.models import Annotator, Import
from newsroom.accounts.access import SignedIn, needs
from newsroom.core.validation import validated
from newsroom.models import Role, User

NAMES_A_PAGE = 50
NOBODY = "nobody"


class PeopleForm(forms.Form):
    """A field is named by its worker's place in the file's list, so it means the same on a page that has gone stale."""

    def __init__(self, imported: Import, places: Sequence[int], data: QueryDict | None = None) -> None:
        super().__init__(data, label_suffix="")
        self.workers = {f"worker-{place}": imported.workers[place] for place in places}
        users = list(User.objects.order_by(Lower("username")).values_list("pk", "username"))
        named = dict(Annotator.objects.exclude(user=None).values_list("name", "user"))
        doubts = namesakes.doubts(imported)
        for name, worker in self.workers.items():
            choices: list[tuple[int | str, str]] = [(NOBODY, "Someone with no account here"), *users]
            if like := doubts.get(worker):
                choices, now = [("", f"Is this {like}? Choose…"), *choices], ""
            else:
                now = imported.people.get(worker, named.get(worker)) or NOBODY
            self.fields[name] = forms.ChoiceField(label=worker, choices=choices, initial=now, required=False)

    def people(self) -> dict[str, int | None]:
        """The answers that differ from how things stand. A name that was left alone may yet be asked about."""
        sent = validated(self)
        return {
            self.workers[name]: None if sent[name] == NOBODY else int(sent[name])
            for name in self.changed_data
            if sent[name]
        }


@needs(Role.ADMIN)
def one(request: SignedIn, pk: int) -> HttpResponse:
    imported = get_object_or_404(Import, pk=pk)
    places = range(len(imported.workers))
    if request.method == "POST":
        form = PeopleForm(imported, [place for place in places if f"worker-{place}" in request.POST], request.POST)
        imported = imports.identify(imported, form.people())
        messages.success(request, "Saved.")
        return redirect(imported if namesakes.doubts(imported) else imported.campaign)
    doubts = namesakes.doubts(imported)
    doubtful_first = sorted(places, key=lambda place: imported.workers[place] not in doubts)
    page = Paginator(doubtful_first, NAMES_A_PAGE).get_page(request.GET.get("page"))
    context = {"campaign": imported.campaign, "imported": imported, "page": page, "doubts": doubts}
    return render(request, "annotation/import.html", {**context, "form": PeopleForm(imported, list(page))})


@needs(Role.ADMIN)
@require_POST
def take_back(request: SignedIn, pk: int) -> HttpResponse:
    imported = get_object_or_404(Import, pk=pk)
    imports.take_back(imported)
    messages.success(request, f"{imported} is taken back. If a model has learnt from it, retrain.")
    return redirect("campaign-files", imported.campaign_id)
