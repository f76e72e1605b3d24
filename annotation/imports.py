"""Imported votes and grades: applying them, saying whose they are, and taking them back."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from annotation import namesakes
from annotation.ballots import recount
from annotation.models import Answer, Campaign, Import, Item, Vote
from newsroom.core.text import clean_text
from newsroom.models import User
from newsroom.tables.table import quote
from ranking.errors import Refusal

BATCH_SIZE = 500


@transaction.atomic
def add_votes(campaign: Campaign, name: str, votes: Sequence[list], by: User | None) -> tuple[Import, int]:
    """The import, and how many of its votes are new. The same file again is the same import."""
    campaign.lock()
    workers = sorted({worker for _, worker, _ in votes})
    said = {
        worker: user for people in Import.objects.values_list("people", flat=True) for worker, user in people.items()
    }
    people = {worker: said[worker] for worker in workers if worker in said}
    values = {"name": clean_text(name), "workers": workers, "people": people, "created_by": by}
    imported, _ = campaign.imports.get_or_create(votes=votes, defaults=values)
    added = _cast(imported)
    recount(campaign)
    return imported, added


@transaction.atomic
def add_grades(campaign: Campaign, name: str, grades: Mapping[int, float], by: User | None) -> int:
    """How many were taken: those of the pictures that lack enough votes."""
    campaign.lock()
    short = [item for item in campaign.items.order_by("pk") if item.pk in grades and not item.has_enough_votes]
    if rows := [[item.pk, grades[item.pk]] for item in short]:
        campaign.imports.filter(grades=rows).delete()
        campaign.imports.create(name=clean_text(name), grades=rows, created_by=by)
        _grade(campaign)
        recount(campaign)
    return len(rows)


@transaction.atomic
def identify(imported: Import, people: Mapping[str, int | None]) -> Import:
    """Say which user each of these workers is, or None for someone else. Their votes follow."""
    imported = _locked(imported)
    if strangers := people.keys() - set(imported.workers):
        raise Refusal(f"{quote(min(strangers))} is not a name in {imported}.")
    if unknown := set(people.values()) - {None, *User.objects.values_list("pk", flat=True)}:
        raise Refusal(f"There is no user with the id {unknown.pop()}.")
    imported.people |= people
    imported.save(update_fields=["people"])
    _apply_again(imported.campaign, _withdraw(imported))
    return imported


@transaction.atomic
def take_back(imported: Import) -> None:
    """Leave the campaign as if the file had never come. What people have answered here stays."""
    imported = _locked(imported)
    voters = _withdraw(imported)
    imported.delete()
    if imported.grades:
        _grade(imported.campaign)
    _apply_again(imported.campaign, voters)


def _locked(imported: Import) -> Import:
    imported.campaign.lock()
    if (now := imported.campaign.imports.filter(pk=imported.pk).first()) is None:
        raise Refusal("That import has been taken back.")
    return now


def _withdraw(imported: Import) -> set[int]:
    """Remove the votes that it added, and return whose they were."""
    votes = Vote.objects.filter(source=imported)
    voters = set(votes.values_list("annotator", flat=True))
    votes.delete()
    return voters


def _apply_again(campaign: Campaign, voters: set[int]) -> None:
    # Another file may have votes that were passed over for those which have gone.
    for imported in campaign.imports.all():
        _cast(imported)
    namesakes.forget(voters)
    recount(campaign)


def _cast(imported: Import) -> int:
    """Add each vote whose annotator has not answered that picture, and count them."""
    who = namesakes.annotators(imported.workers, imported.people)
    here = set(Vote.objects.filter(item__campaign=imported.campaign).values_list("item", "annotator"))
    items = set(imported.campaign.items.values_list("pk", flat=True))
    new = []
    for item, worker, yes in imported.votes:
        if item in items and (item, who[worker].pk) not in here:
            here.add((item, who[worker].pk))
            values = {"answer": Answer.YES if yes else Answer.NO, "source": imported, "created_at": imported.created_at}
            new.append(Vote(item_id=item, annotator=who[worker], **values))
    return len(Vote.objects.bulk_create(new, batch_size=BATCH_SIZE))


def _grade(campaign: Campaign) -> None:
    """Give each picture the grade of the latest file that has one for it."""
    grades = dict(row for rows in campaign.imports.values_list("grades", flat=True) for row in rows)
    changed = [
        Item(pk=pk, given_grade=grades.get(pk))
        for pk, given in campaign.items.values_list("pk", "given_grade")
        if given != grades.get(pk)
    ]
    Item.objects.bulk_update(changed, ["given_grade"], batch_size=BATCH_SIZE)
