"""Small pictures whose metadata ExifTool writes and reads, as a check that is independent of our own code."""

import io
import json
import subprocess

import pillow_heif
from PIL import Image

pillow_heif.register_heif_opener()

AI = "http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"


def plain(kind="JPEG", size=(96, 64), **options):
    out = io.BytesIO()
    Image.radial_gradient("L").resize(size).convert("RGB").save(out, kind, **options)
    return out.getvalue()


def exiftool(data, *arguments):
    return subprocess.run(["exiftool", *arguments, "-"], input=data, capture_output=True, check=True).stdout


def tagged(data, *assignments):
    return exiftool(data, "-m", *assignments)


def tags(data):
    """Every tag as "Group:Name", those of embedded pictures included."""
    return json.loads(exiftool(data, "-json", "-G", "-a", "-ee", "-n"))[0]
