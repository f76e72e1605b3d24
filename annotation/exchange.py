"""A campaign's pictures, votes and grades, out to files and back in, so that an outside crowd can be used.

Files name a picture by its SHA-256, which says nothing about it and is the same on every installation.
"""

import re
import zipfile
from collections.abc import Callable
from typing import IO

from annotation import imports, namesakes
from annotation.models import Answer, Campaign, Item, Vote
from annotation.tally import agreement
from annotation.truth import GroundTruth
from annotation.votefile import read_grades, read_votes
from newsroom.models import User
from newsroom.tables import Table
from newsroom.tables.table import quote
from newsroom.tables.writing import csv_bytes
from ranking.pictures import preview_of

SHA256 = re.compile(r"[0-9a-f]{64}")


def votes_csv(campaign: Campaign) -> bytes:
    votes = Vote.objects.filter(item__campaign=campaign).given().order_by("pk")
    fields = ["item__picture__sha256", "annotator__name", "answer", "seconds", "created_at", "annotator__excluded"]
    return csv_bytes(
        ["item", "worker", "answer", "seconds", "voted_at", "excluded"],
        (
            (item, worker, int(answer == Answer.YES), seconds, voted_at, int(excluded))
            for item, worker, answer, seconds, voted_at, excluded in votes.values_list(*fields)
        ),
    )


def grades_csv(campaign: Campaign) -> bytes:
    header = ["item", "grade", "yes", "no", "agreement", "label", "relevant", "probability", "reference", "held_out"]
    rows = []
    for grade in GroundTruth(campaign).grades():
        item, share = grade.item, grade.item.share or 0
        label = None if grade.label is None else int(grade.label)
        probability = None if grade.probability is None else round(grade.probability, 4)
        votes = [item.grade, item.yes, item.no, round(agreement(share), 3), label, int(share > 0.5), probability]
        rows.append([item.picture.sha256, *votes, int(item.reference), int(item.held_out)])
    return csv_bytes(header, rows)


def write_pictures(campaign: Campaign, out: IO[bytes]) -> None:
    """A ZIP of what annotators see, with sensitive pictures in a folder of their own, and a list of the items."""
    items = Item.objects.filter(campaign=campaign).showable().with_sensitivity().select_related("picture")
    rows, left_out = [], []
    with zipfile.ZipFile(out, "w") as archive:
        for item in items.order_by("token"):
            name = f"{'sensitive' if item.sensitive else 'pictures'}/{item.picture.sha256}.jpg"
            if (preview := preview_of(item.picture)) is None:
                left_out.append([item.picture.sha256, "Its stored files cannot be read."])
                continue
            archive.writestr(name, preview)
            rows.append([item.picture.sha256, name, campaign.question, int(item.sensitive)])
        archive.writestr("items.csv", csv_bytes(["item", "file", "question", "sensitive"], rows))
        if left_out:
            archive.writestr("left-out.csv", csv_bytes(["item", "reason"], left_out))


def import_votes(campaign: Campaign, stream: IO[bytes], name: str, by: User | None = None) -> str:
    """Add a file's votes, all or none, and say what was done. A vote that is here already stays as it is."""
    table, rows = read_votes(stream, name)
    find = _finder(campaign, table)
    answers: dict[tuple[int, str], bool] = {}
    for row in rows:
        if answers.setdefault((find(row.index, row.item), row.worker), row.yes) != row.yes:
            raise table.refusal(row.index, f"{quote(row.worker)} gave the opposite answer on the same picture above")
    imported, added = imports.add_votes(campaign, name, [[*key, yes] for key, yes in answers.items()], by)
    known, doubts = len(answers) - added, len(namesakes.doubts(imported))
    notes = {
        f" Left as they were, since the worker had answered already: {known:,}.": known,
        f" Names that may be people with an account here: {doubts:,}. Say who they are.": doubts,
    }
    return f"Votes added: {added:,}.{''.join(note for note, count in notes.items() if count)} {table.summary}"


def import_grades(campaign: Campaign, stream: IO[bytes], name: str, by: User | None = None) -> str:
    """Grade the pictures that lack enough votes from a file, all or none, and say what was done."""
    table, rows = read_grades(stream, name)
    find = _finder(campaign, table)
    grades: dict[int, float] = {}
    for index, cell, grade in rows:
        if grades.setdefault(find(index, cell), grade) != grade:
            raise table.refusal(index, f"{quote(cell)} has another grade above; keep one of the two")
    graded = imports.add_grades(campaign, name, grades, by)
    voted = len(grades) - graded
    note = f" Left as they were, since their votes grade them: {voted:,}." if voted else ""
    return f"Pictures graded: {graded:,}.{note} {table.summary}"


def _finder(campaign: Campaign, table: Table) -> Callable[[int, str], int]:
    """Finds an item by its hash, alone or within the file name or address that a crowd was given."""
    items = dict(campaign.items.values_list("picture__sha256", "pk"))

    def find(index: int, cell: str) -> int:
        found = next((items[sha256] for sha256 in SHA256.findall(cell.lower()) if sha256 in items), None)
        if found is None:
            raise table.refusal(index, f"{quote(cell)} is not a picture of this campaign; use the names in items.csv")
        return found

    return find
