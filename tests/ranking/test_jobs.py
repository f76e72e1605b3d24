import errno
import socket
import subprocess

import pytest
from django.utils import timezone

from ranking import pictures
from ranking.errors import Refusal
from ranking.models import Picture, Priority

pytestmark = pytest.mark.django_db


def waiting(count, priority=Priority.BULK):
    return [pictures.store(f"GIF89a {priority} {number}".encode(), priority) for number in range(count)]


def end_leases():
    Picture.objects.update(due_at=timezone.now())


def test_live_work_goes_first_by_itself_and_a_leased_row_goes_to_nobody_else():
    bulk, live = waiting(3), waiting(1, Priority.LIVE)
    assert Picture.claim(2) == live
    assert Picture.claim(2) == bulk[:2]
    assert Picture.claim(2) == bulk[2:]
    assert Picture.claim(2) == []


def test_a_batch_that_failed_is_tried_one_by_one_until_the_culprit_is_refused():
    culprit, innocent = waiting(2)
    Picture.claim(8)
    for _ in range(Picture.MAX_ATTEMPTS - 1):
        end_leases()
        assert Picture.claim(8) == [culprit]
    end_leases()
    assert Picture.claim(8) == [innocent]
    culprit.refresh_from_db()
    assert (culprit.state, culprit.reason) == ("refused", "It stopped its worker 4 times.")


def test_a_full_disk_costs_no_attempt():
    waiting(1)
    (picture,) = Picture.claim()
    with pytest.raises(OSError), picture.attempt():
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(Picture.objects.values_list("state", "attempts")) == [("waiting", 0)]


def test_work_done_twice_is_settled_once():
    (picture,) = waiting(1)
    assert picture.finish()
    assert not picture.finish()
    with picture.attempt():
        raise Refusal("Too late.")
    assert Picture.objects.get().state == "done"


def test_a_dead_process_loses_its_lease_at_once_and_a_living_one_does_not():
    abandoned, _ = waiting(2)
    Picture.claim(2)
    dead = subprocess.Popen(["true"])
    dead.wait()
    Picture.objects.filter(pk=abandoned.pk).update(holder=f"{socket.gethostname()}:{dead.pid}")
    Picture.free_abandoned()
    assert list(Picture.due()) == [abandoned]
