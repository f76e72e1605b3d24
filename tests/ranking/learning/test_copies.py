import csv
from itertools import combinations
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from benchmarks import edits
from ranking.learning.copies import Likeness, match
from ranking.vision.decode import decode
from ranking.vision.fingerprint import fingerprint, phash
from tests.support.scenes import scene


def likeness(image):
    return Likeness(fingerprint(decode(edits.jpeg(image))))


def are_copies(first, second):
    return match(likeness(first), likeness(second)) is not None


@pytest.mark.parametrize("edit", edits.EDITS)
@pytest.mark.parametrize("seed", range(3))
def test_an_edit_is_a_copy_of_its_original_and_of_nothing_else(edit, seed):
    copy = edit(scene(seed), Random(seed))
    assert are_copies(scene(seed), copy)
    assert not are_copies(edit(scene(seed + 1), Random(seed)), copy)


@pytest.mark.parametrize("turn", Image.Transpose)
def test_a_turned_picture_is_a_copy_and_shares_a_layout_hash(turn):
    original, turned = likeness(scene(0)), likeness(scene(0).transpose(turn))
    assert match(original, turned).agreement == match(turned, original).agreement > 0.9
    assert min(((original.layouts[0] ^ layout) % 2**64).bit_count() for layout in turned.layouts) < 8


def test_a_squashed_picture_is_a_copy():
    assert are_copies(scene(0), scene(0).resize((300, 400)))


@pytest.mark.parametrize("seed", range(6))
def test_a_collage_is_no_copy_of_its_parts(seed):
    parts = [scene(0), scene(1)]
    collage = edits.collage(parts, Random(seed))
    assert not any(are_copies(part, collage) for part in parts)
    assert are_copies(collage, edits.shrink(collage, Random(seed)))


def test_a_step_to_one_side_is_another_shot():
    shot = scene(0).copy()
    shot.paste(scene(0).crop((0, 200, 595, 400)), (5, 200))  # the foreground moves against the background
    assert not are_copies(scene(0), shot)


def test_a_subject_that_moved_is_another_shot():
    first, second = scene(0).copy(), scene(0).copy()
    first.paste(scene(1).crop((0, 0, 130, 220)), (170, 100))
    second.paste(scene(1).crop((0, 0, 130, 220)), (260, 100))
    assert not are_copies(first, second)


@pytest.mark.parametrize("seed", range(6))
def test_dark_and_foggy_frames_are_not_copies(seed):
    assert not are_copies(edits.murk(scene(0), Random(seed)), edits.murk(scene(1), Random(seed)))


def test_one_watermark_does_not_make_copies():
    assert not are_copies(edits.watermark(scene(0), Random()), edits.watermark(scene(1), Random()))


def test_one_template_with_other_words_is_no_copy():
    def notice(seed):
        page, random = Image.new("RGB", (540, 540), "white"), Random(seed)
        ImageDraw.Draw(page).rectangle((0, 0, 540, 70), "navy")
        edits.write(page, (20, 12), "WEATHER WARNING", 44, fill="white")
        for y in range(100, 500, 40):
            edits.write(page, (20, y), edits.words(random, 6), 28, fill="black")
        return page

    assert not are_copies(notice(0), notice(1))
    assert are_copies(notice(0), notice(0).resize((400, 400)))


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (900, 2), (300, 300)])
def test_a_blank_picture_of_any_shape_matches_nothing(size):
    blank = Image.new("RGB", size)
    assert not are_copies(blank, blank)
    assert np.isfinite(likeness(blank).merit)
    assert -(2**63) <= phash(decode(edits.jpeg(blank))) < 2**63


def test_a_fingerprint_of_another_version_matches_nothing():
    current = likeness(scene(0))
    assert match(current, Likeness(b"\0" + current.data[1:])) is None


@pytest.mark.parametrize("edit", [edits.crop, edits.shrink, edits.blur, edits.border, edits.meme, edits.screenshot])
def test_the_original_has_more_merit_than_its_edit(edit):
    assert likeness(scene(0)).merit > likeness(edit(scene(0), Random(0))).merit


def test_heavy_blur_loses_more_merit_than_light_blur():
    merits = [likeness(scene(0).filter(ImageFilter.GaussianBlur(radius))).merit for radius in (0, 1, 7)]
    assert merits == sorted(merits, reverse=True)


def test_enlarging_adds_no_merit():
    assert likeness(scene(0)).merit > likeness(scene(0).resize((300, 200)).resize((900, 600))).merit


def test_real_reposts_match_and_real_second_shots_do_not(shared):
    rows = csv.DictReader((shared / "copies/labels.csv").read_text().splitlines())
    rows = [row for row in rows if row["scene"] in ("tomb_guards", "liberty_storm", "crane", "ukbench06", "ukbench12")]
    pictures = [
        (row["group"], Likeness(fingerprint(decode((shared / "copies" / row["file"]).read_bytes()))))
        for row in rows
        if row["relation"] != "composite"
    ]
    for (group, first), (other, second) in combinations(pictures, 2):
        assert bool(match(first, second)) == (group == other), (group, other)
