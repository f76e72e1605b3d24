import imagehash
import numpy as np
import pytest
from PIL import Image

from ranking.vision.decode import Frame
from ranking.vision.fingerprint import phash
from tests.support.scenes import scene


@pytest.mark.parametrize("image", [scene(1).resize((128, 96)), Image.new("RGB", (50, 50), "grey")])
def test_the_perceptual_hash_is_the_one_that_earlier_releases_stored(image):
    grey = image.convert("L")
    found = phash(Frame(np.asarray(grey.convert("RGB")), *image.size, "PNG"))
    assert f"{found % 2**64:016x}" == str(imagehash.phash(grey))
