"""Made-up analytics exports, and the real import and training run in the test's own process."""

import io
import zipfile
from datetime import date, timedelta

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from newsroom.interest import drafts, illustrations
from newsroom.interest.importing import Options, import_export
from newsroom.interest.tasks import learn_next
from newsroom.tables.writing import csv_bytes
from ranking import analysis
from tests.support.pictures import photo


def labelled(labels=("Police car", "Building"), lift=10, publisher="Courier", count=90):
    """Articles with the first label draw `lift` times the readers of those with the second."""
    noise = np.random.default_rng(0).uniform(80, 120, count)
    rows = [
        [publisher, f"a{n}", date(2024, 1, 1) + timedelta(n), round(noise[n] * (1 if n % 2 else lift)), labels[n % 2]]
        for n in range(count)
    ]
    return csv_bytes(["Site", "Article", "Date", "Pageviews", "Labels"], rows)


def dark(seed):
    out = io.BytesIO()
    Image.open(io.BytesIO(photo(seed))).convert("L").point(lambda value: value // 5).save(out, "JPEG")
    return out.getvalue()


def illustrated():
    """An export and its pictures. Readers shun the dark ones."""
    pictures = {f"{n}.jpg": dark(n) if n % 2 else photo(n) for n in range(6)}
    rows = [[n, date(2024, 1, 1) + timedelta(n), (100 if n % 2 else 1000) + n % 6, f"{n % 6}.jpg"] for n in range(36)]
    return csv_bytes(["article", "date", "views", "image"], rows), pictures


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def take(content, pictures=None, name="Courier.csv", **options):
    file = drafts.sent(SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content))
    archive = pictures and drafts.sent(SimpleUploadedFile("pictures.zip", zipped(pictures)))
    return import_export(file, archive, Options(**options))


def learn(*rows):
    """Do all that the workers would, and read these rows again."""
    while illustrations.fetch_next() or analysis.analyse_next() or learn_next():
        pass
    for row in rows:
        row.refresh_from_db()


def trained(content, pictures=None, **options):
    (publisher,) = take(content, pictures, **options).publishers
    learn(publisher)
    return publisher
