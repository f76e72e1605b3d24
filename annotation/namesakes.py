"""Whether a name in an imported file is a person who has an account here."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from annotation.models import Annotator, Import
from annotation.votefile import MAX_NAME
from newsroom.models import User


def doubts(imported: Import) -> dict[str, User]:
    """The workers of whom no admin has said who they are, and the user whose name each one's is like."""
    return alike((worker for worker in imported.workers if worker not in imported.people), User.objects.order_by("pk"))


def alike(workers: Iterable[str], users: Iterable[User]) -> dict[str, User]:
    """Case, accents, punctuation and a mail domain aside, the names are equal or one is a word of the other."""
    by_name = {user.username: user for user in users}
    by_whole = {"".join(_words(name)): user for name, user in by_name.items()}
    by_word = {word: user for name, user in by_name.items() for word in _words(name) if word.isalpha()}
    found = {}
    for worker in workers:
        words = _words(worker)
        whole = "".join(words)
        likes = [by_name.get(worker), by_whole.get(whole), by_word.get(whole), *map(by_whole.get, words)]
        if user := next(filter(None, likes), None):
            found[worker] = user
    return found


def _words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name.lstrip("@").partition("@")[0].casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c))) or [name]


def annotators(workers: Iterable[str], people: Mapping[str, int | None]) -> dict[str, Annotator]:
    """Who each worker is. Until an admin says otherwise, that is whoever has exactly the same name."""
    users = User.objects.in_bulk()
    accounts = {name: user.pk for user in users.values() for name in Annotator.names_for(user)}
    # An annotator's name comes first, since exported files carry it.
    accounts |= dict(Annotator.objects.values_list("name", "user"))
    found, outsiders = {}, {}
    for worker in workers:
        if user := users.get(people.get(worker, accounts.get(worker))):
            found[worker] = Annotator.of(user)
        else:
            outsiders[worker] = f"{worker} (imported)"[:MAX_NAME] if accounts.get(worker) else worker
    Annotator.objects.bulk_create([Annotator(name=name) for name in outsiders.values()], ignore_conflicts=True)
    by_name = Annotator.objects.in_bulk(outsiders.values(), field_name="name")
    return found | {worker: by_name[name] for worker, name in outsiders.items()}


def forget(pks: Iterable[int]) -> None:
    """Drop the workers among these who have no vote left. A user whose name one had taken gets it back."""
    idle = Annotator.objects.filter(user=None, votes=None, excluded=False)
    for worker in idle.in_bulk(pks).values():
        worker.delete()
        Annotator.objects.filter(user__username=worker.name).update(name=worker.name)
