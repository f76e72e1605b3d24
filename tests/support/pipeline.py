"""Made-up pictures, and the real stages run in the test's own process."""

import io

import cv2
import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from newsroom import entries, placing, rescoring
from newsroom.intake import fetching, uploads
from newsroom.models import Arrival, Copy, Override
from ranking import analysis


def photo(seed, size=(480, 320), quality=90, format="JPEG"):
    """A textured scene's file. One seed at another size or quality is a copy; another seed is another picture."""
    random = np.random.default_rng(seed)
    canvas = cv2.resize(random.uniform(40, 215, (4, 5, 3)), (480, 320), interpolation=cv2.INTER_CUBIC)
    for _ in range(40):
        corners = random.integers((0, 0), (480, 320)) + random.integers(-45, 45, (4, 2))
        cv2.fillPoly(canvas, [corners.astype(np.int32)], random.uniform(0, 255, 3).tolist())
    canvas = cv2.GaussianBlur(canvas, (0, 0), 0.7) + random.normal(0, 5, (320, 480, 1))
    out = io.BytesIO()
    Image.fromarray(canvas.clip(0, 255).astype(np.uint8)).resize(size).save(out, format, quality=quality)
    return out.getvalue()


def work():
    """Do all that the workers would."""
    rescoring.rescore_outdated()
    while uploads.unpack_next() or fetching.fetch_next() or analysis.analyse_next() or placing.place_next():
        pass


def upload(story, files):
    """Take in {name: bytes} as the site would, and finish the work."""
    uploads.receive(story, [(name, SimpleUploadedFile("file", data)) for name, data in files.items()])
    work()


def keep_all(story):
    """Restore everything, since a model rightly takes made-up pictures for graphics."""
    copies = Copy.objects.filter(story=story, picture__stack__isnull=False)
    copies.update(override=Override.KEEP)
    entries.refresh(copies.values_list("picture__stack", flat=True))


def add_photos(story, seeds):
    """A kept entry for each seed, in their order."""
    files = {f"{seed}.jpg": photo(seed) for seed in seeds}
    upload(story, files)
    keep_all(story)
    return [entry_of(story, name) for name in files]


def entry_of(story, name):
    picture = Arrival.objects.filter(story=story, name=name).latest("pk").picture
    return Copy.objects.get(story=story, picture=picture).entry
