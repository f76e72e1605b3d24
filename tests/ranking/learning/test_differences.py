import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from ranking.learning.differences import compare
from tests.support.pictures import doctored, photo


def opened(data):
    return Image.open(io.BytesIO(data))


def compared(other):
    return compare(np.asarray(opened(photo(1))), np.asarray(other.convert("RGB")))


@pytest.mark.parametrize("edit", [lambda image: image, ImageOps.mirror, lambda image: image.crop((40, 90, 800, 620))])
def test_a_pasted_block_is_marked_where_it_lies_in_the_first_copy(edit):
    found = compared(edit(opened(doctored(1, (960, 640)))))
    assert found.regions == [pytest.approx((0.15, 0.6, 0.15, 0.2), abs=0.05)]
    assert found.mirrored == (edit is ImageOps.mirror)


@pytest.mark.parametrize(
    "other",
    [
        lambda: opened(photo(1, (300, 200), 40)),
        lambda: opened(photo(1)).convert("L"),
        lambda: ImageEnhance.Contrast(opened(photo(1))).enhance(1.5),
    ],
    ids=["small and compressed", "black and white", "more contrast"],
)
def test_size_compression_and_filters_are_no_difference(other):
    found = compared(other())
    assert (found.aligned, found.regions) == (True, [])


def test_what_lies_outside_the_first_copy_is_told():
    found = compare(np.asarray(opened(photo(1)).crop((0, 0, 240, 320))), np.asarray(opened(photo(1))))
    assert (found.shared, found.beyond) == pytest.approx((1, 0.5), abs=0.02)


@pytest.mark.parametrize("other", [opened(photo(2)), Image.new("RGB", (1, 1))], ids=["another picture", "one pixel"])
def test_what_is_no_copy_is_not_lined_up(other):
    assert not compared(other).aligned
