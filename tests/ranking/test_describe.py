from random import Random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from ranking.describe import describe, measure
from ranking.learning.model import Model
from ranking.training import edits
from ranking.vision import ocr, schema
from ranking.vision.decode import Frame, decode
from tests.support.scenes import scene

needs_tesseract = pytest.mark.skipif(not ocr.available(), reason="Tesseract is not installed")


def frame(image):
    return Frame(np.asarray(image), *image.size, "PNG")


def features(image):
    return dict(zip(schema.FEATURES, measure(frame(image))[0].tolist(), strict=True))


def notice(size):
    image = Image.new("RGB", (600, 400), "white")
    text = "Every good morning\nstarts with strong coffee"
    ImageDraw.Draw(image).multiline_text((20, 100), text, "black", ImageFont.load_default(size))
    return image


@pytest.mark.parametrize("size", [(1, 1), (1600, 1), (2, 1600), (33, 35), (799, 41), (1600, 1600)])
@pytest.mark.parametrize("fill", ["black", "noise"])
def test_any_picture_gets_finite_numbers_and_a_label(size, fill):
    pixels = np.random.default_rng(0).integers(0, 256 if fill == "noise" else 1, (size[1], size[0], 3), np.uint8)
    found = describe(frame(Image.fromarray(pixels)))
    assert found.features.dtype == np.float32 and found.embedding.dtype == np.float16
    assert np.isfinite(np.delete(found.features, schema.FEATURES.index("caption_words"))).all()
    assert np.isfinite(found.embedding).all()
    shares = [share for _, share in found.labels]
    assert shares and shares == sorted(shares, reverse=True)


def test_size_and_shape_are_the_originals():
    found = dict(zip(schema.FEATURES, measure(Frame(np.asarray(scene(1)), 6000, 4000, "JPEG"))[0], strict=True))
    assert (found["area"], found["orientation"]) == (24e6, 1)
    assert found["aspect"] == pytest.approx(2 / 3)


def test_two_flat_halves_have_the_papers_values():
    image = Image.new("RGB", (240, 180), "white")
    image.paste("black", (0, 0, 240, 45))
    found = features(image)
    assert found["commonest_colour"] == found["luminance"] == found["pure_white"] == 0.75
    assert found["entropy"] == pytest.approx(0.811, abs=1e-3)
    assert found["transitions"] == found["hard_transitions"] == pytest.approx(2 / 178)
    assert (found["dominant_colours"], found["horizontal_lines"], found["vertical_lines"]) == (2, 1, 0)
    assert found["edges_horizontal"] == pytest.approx(2 / 180)
    assert found["edges_vertical"] == found["colourfulness"] == found["faces"] == found["corners"] == 0
    assert found["simplicity"] == 1


def test_diagonal_edges_are_named_by_their_slope():
    image = Image.new("RGB", (240, 180))
    ImageDraw.Draw(image).line((30, 180, 210, 0), "white", 9)
    found = features(image)
    assert found["edges_rising"] > 10 * found["edges_falling"]


def test_without_a_face_the_rule_of_thirds_follows_the_detail():
    def thirds(centre):
        image = Image.new("RGB", (600, 450), "grey")
        image.paste(scene(1).resize((80, 80)), (centre[0] - 40, centre[1] - 40))
        return features(image)["thirds"]

    assert thirds((200, 150)) > 0.9 > 0.6 > thirds((300, 225)) > thirds((45, 45))


@pytest.mark.parametrize("radius", [0.7, 2, 5])
def test_blur_lowers_every_measure_of_sharpness(radius):
    sharp, soft = features(scene(2)), features(scene(2).filter(ImageFilter.GaussianBlur(radius)))
    assert [name for name in schema.SHARPNESS if soft[name] >= sharp[name]] == []


@pytest.mark.parametrize(
    ("damage", "name", "sign"), [("shake", "steadiness", -1), ("noise", "noise", 1), ("compression", "blockiness", 1)]
)
def test_each_kind_of_damage_moves_its_measure(damage, name, sign):
    damaged = edits.DAMAGE[damage](scene(3), Random(0))
    assert sign * (features(damaged)[name] - features(scene(3))[name]) > 0.1


def test_two_pictures_side_by_side_show_a_seam():
    pair = scene(1).copy()
    pair.paste(scene(2).crop((0, 0, 300, 400)))
    assert features(pair)["seam_down"] > 0.7 > 0.4 > features(scene(1))["seam_down"]


@needs_tesseract
def test_ocr_reads_a_caption_but_not_small_print():
    assert ocr.caption_words(np.asarray(notice(44))) == 7
    assert ocr.caption_words(np.asarray(notice(8))) == 0
    assert ocr.caption_words(np.asarray(scene(1))) == 0


def test_without_tesseract_words_are_not_measured(monkeypatch):
    monkeypatch.setattr(ocr, "available", lambda: False)
    assert np.isnan(ocr.caption_words(np.asarray(notice(44))))


@needs_tesseract
def test_ocr_runs_only_where_it_can_change_the_verdict(monkeypatch):
    column = schema.FEATURES.index("caption_words")
    assert np.isnan(describe(frame(notice(44))).features[column])
    monkeypatch.setattr(type(Model.starter().spam), "worth_reading", lambda *_: [True])
    assert describe(frame(notice(44))).features[column] == 7


def test_real_pictures_get_their_labels_and_faces(shared):
    def look(pattern):
        return [describe(decode(path.read_bytes())) for path in sorted(shared.glob(pattern))[:8]]

    protests, cartoons = look("spam/photo_text/wider-protest/*"), look("spam/graphic/pacs-cartoons/*")
    assert sum(bool({"protest", "placard", "march", "rally"} & {*dict(found.labels)}) for found in protests) >= 5
    assert sum("cartoon" in dict(found.labels) for found in cartoons) >= 7
    column = schema.FEATURES.index("faces")
    assert sum(found.features[column] > 0 for found in protests) >= 3
    assert sum(found.features[column] for found in look("spam/graphic/car-logos/*")) == 0
