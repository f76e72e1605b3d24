"""What a picture's file says about itself. Anyone can write these fields, so they are claims and never proof."""

import io
import math
import re
import warnings
from contextlib import suppress
from datetime import date, datetime
from typing import Any
from xml.etree import ElementTree

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from ranking.vision.credentials import read_credentials
from ranking.vision.decode import FORMATS

MAX_TEXT = 2000  # characters in a field: IPTC's limit for a caption
MAX_XMP = 2_000_000  # bytes
# The IPTC digital source types that involve a generative model.
AI_SOURCE_TYPES = {"trainedAlgorithmicMedia", "compositeWithTrainedAlgorithmicMedia", "compositeSynthetic"}
# Those that say that the picture is as a camera or a scanner made it.
CAPTURES = {"digitalCapture", "computationalCapture", "negativeFilm", "positiveFilm", "print"}
C2PA_FIELDS = ("state", "signer", "signed", "generator")

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
DC = "{http://purl.org/dc/elements/1.1/}"
EXIF = "{http://ns.adobe.com/exif/1.0/}"
TIFF = "{http://ns.adobe.com/tiff/1.0/}"
PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
IPTC_CORE = "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}"
IPTC_EXT = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}"
PROVENANCE = "{http://purl.org/dc/terms/}provenance"

# Where each field is looked for, in order: XMP property, IPTC-IIM dataset, EXIF tag.
FIELDS: dict[str, tuple[str, int | None, int | None]] = {
    "make": (TIFF + "Make", None, Base.Make),
    "camera": (TIFF + "Model", None, Base.Model),
    "creator": (DC + "creator", 80, Base.Artist),
    "credit": (PHOTOSHOP + "Credit", 110, None),
    "caption": (DC + "description", 120, Base.ImageDescription),
    "alt": (IPTC_CORE + "AltTextAccessibility", None, None),
    "copyright": (DC + "rights", 116, Base.Copyright),
    "source_type": (IPTC_EXT + "DigitalSourceType", None, None),
}
PLACE = (
    (IPTC_CORE + "Location", 92),
    (PHOTOSHOP + "City", 90),
    (PHOTOSHOP + "State", 95),
    (PHOTOSHOP + "Country", 101),
)

# PostgreSQL's JSON takes neither NUL nor half a surrogate pair, and XML no control characters.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
MOMENT = re.compile(
    r"(\d{4})[:/-]?(\d\d)[:/-]?(\d\d)(?:[ T](\d\d:?\d\d(?::?\d\d)?)(?:\.\d+)?\s*(Z|[+-]\d\d:?\d\d)?)?", re.ASCII
)
XMP_DEGREES = re.compile(r"(\d+),([\d.]+)(?:,([\d.]+))?([NSEW])")


def read_metadata(data: bytes) -> dict[str, Any]:
    """Return the fields that the file has, ready for JSON. A damaged block is passed over and the others are read.

    Text: `make`, `camera`, `creator`, `credit`, `caption`, `alt`, `copyright`, `place`, `source_type` (an IPTC URI)
    and `taken` (ISO 8601, with an offset only if the file gives one). Degrees: `latitude`, `longitude`. True or
    absent: `ai_generated`, `c2pa_remote` (a manifest is kept elsewhere, and is not fetched). `c2pa`: see
    `read_credentials`.
    """
    exif, gps, iim, xmp = _blocks(data)
    found: dict[str, Any] = {
        name: xmp.get(key) or iim.get(dataset) or _text(exif.get(tag)) for name, (key, dataset, tag) in FIELDS.items()
    }
    parts = (xmp.get(key) or iim.get(dataset) for key, dataset in PLACE)
    found["place"] = _text(", ".join(dict.fromkeys(filter(None, parts))))
    found["taken"] = (
        _moment(_text(exif.get(Base.DateTimeOriginal)) + _text(exif.get(Base.OffsetTimeOriginal)))
        or _moment(xmp.get(EXIF + "DateTimeOriginal", ""))
        or _moment(xmp.get(PHOTOSHOP + "DateCreated", ""))
        or _moment(f"{iim.get(55, '')} {iim.get(60, '')}")
    )
    found["c2pa_remote"] = xmp.get(PROVENANCE, "").startswith("http")
    credentials = read_credentials(data)
    found["c2pa"] = {key: text for key, value in credentials.items() if key in C2PA_FIELDS and (text := _text(value))}
    found["source_type"] = _source_type(found["source_type"], credentials)
    found["ai_generated"] = _term(found["source_type"]) in AI_SOURCE_TYPES
    return {name: value for name, value in found.items() if value} | _position(gps, xmp)


def _source_type(in_xmp: str, credentials: dict[str, Any]) -> str:
    """A declaration of AI is a warning, and counts wherever it stands. Any other must be about this very file."""
    claims = [*map(_text, credentials.get("own_types", [])), in_xmp]
    for uri in [*claims, *map(_text, credentials.get("all_types", []))]:
        if _term(uri) in AI_SOURCE_TYPES:
            return uri
    if credentials and credentials["state"] != "valid":
        return ""
    # An editing program carries the camera's word over, in the XMP or as it opens the original.
    return next((uri for uri in claims if uri and not (credentials.get("derived") and _term(uri) in CAPTURES)), "")


def _term(uri: str) -> str:
    return uri.rpartition("/")[2]


def _blocks(data: bytes) -> tuple[dict[Any, Any], dict[int, Any], dict[Any, str], dict[str, str]]:
    """The EXIF, GPS, IPTC-IIM and XMP blocks. Pillow reports damage with errors of many kinds, and with warnings."""
    exif: dict[Any, Any] = {}
    gps: dict[int, Any] = {}
    iim: dict[Any, str] = {}
    xmp: dict[str, str] = {}
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        with suppress(Exception):
            if image.format == "PNG" and _trails_pixels(data):
                image.load()
        with suppress(Exception):
            # PNG's own getexif() decodes the whole picture in search of a late chunk.
            tags = Image.Image.getexif(image)
            exif |= {tag: tags.get(tag) for _, _, tag in FIELDS.values() if tag}
            exif |= tags.get_ifd(IFD.Exif)
            gps = tags.get_ifd(IFD.GPSInfo)
        with suppress(Exception):
            datasets = IptcImagePlugin.getiptcinfo(image) or {}
            iim = {number: _text(value) for (record, number), value in datasets.items() if record == 2}
        xmp = _properties(_packet(image))
    return exif, gps, iim, xmp


def _packet(image: Image.Image) -> bytes:
    # Some JPEG writers put XMP under a heading of their own, which Pillow does not know.
    strays = (body[body.index(b"<") :] for _, body in getattr(image, "applist", ()) if b"<x:xmpmeta" in body)
    return image.info.get("xmp") or next(strays, b"")


def _trails_pixels(png: bytes) -> bool:
    pixels = png.find(b"IDAT")
    return any(
        png.find(mark, pixels) > 0 for mark in (b"eXIfMM", b"eXIfII", b"XML:com.adobe", b"Raw profile type exif")
    )


def _properties(packet: bytes) -> dict[str, str]:
    """The top-level properties of an XMP packet. Those nested in them describe other things, such as a place shown."""
    # XMP has no DTD, and entities are how a small packet is made to fill memory.
    if not packet or len(packet) > MAX_XMP or b"<!DOCTYPE" in packet:
        return {}
    root = ElementTree.fromstring(UNPRINTABLE.sub("", packet.decode(errors="replace")).strip("\ufeff \n\t"))
    found: dict[str, str] = {}
    for description in next(root.iter(RDF + "RDF")):
        found |= {name: _text(value) for name, value in description.attrib.items()}
        for element in description:
            items = [item.text for item in element.iter(RDF + "li")]
            if element.find(RDF + "Alt") is not None:  # translations, of which the first is the default
                items = items[:1]
            found[element.tag] = _text(items or element.get(RDF + "resource") or element.text)
    return found


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = "; ".join(filter(None, map(_text, value)))
    elif isinstance(value, bytes):
        value = value.decode("latin-1")
    if not isinstance(value, str):
        return ""
    # EXIF and IIM name no dependable encoding, and arrive here as Latin-1. Writers mean UTF-8 or Windows-1252.
    with suppress(UnicodeError):
        raw = value.encode("latin-1")
        value = raw.decode("cp1252", errors="replace")
        value = raw.decode()
    return UNPRINTABLE.sub(" ", value).strip()[:MAX_TEXT]


def _moment(text: str) -> str:
    if match := MOMENT.match(text):
        year, month, day, time, offset = match.groups("")
        with suppress(ValueError):
            when = date(int(year), int(month), int(day))
            return (datetime.fromisoformat(f"{when}T{time}{offset}") if time else when).isoformat()
    return ""


def _position(gps: dict[int, Any], xmp: dict[str, str]) -> dict[str, float]:
    latitude = _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef), xmp.get(EXIF + "GPSLatitude", ""))
    longitude = _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef), xmp.get(EXIF + "GPSLongitude", ""))
    # A receiver with no fix writes zeros.
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return {"latitude": round(latitude, 6), "longitude": round(longitude, 6)}
    return {}


def _degrees(parts: Any, side: Any, xmp: str) -> float:
    if not parts and (match := XMP_DEGREES.fullmatch(xmp)):
        *parts, side = match.groups("0")
    try:
        degrees = sum(float(part) / unit for part, unit in zip(parts, (1, 60, 3600), strict=True))
    except (TypeError, ValueError, ZeroDivisionError):
        return math.nan
    return -degrees if _text(side).upper() in ("S", "W") else degrees
