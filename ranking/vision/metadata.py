"""What a picture's file says about itself. Anyone can write these fields, so they are claims and never proof."""

import json
import math
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple
from xml.etree import ElementTree

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from ranking.errors import Refusal
from ranking.vision import charsets, limits, spaces
from ranking.vision.credentials import read_credentials
from ranking.vision.decode import Source

MAX_TEXT = 2000  # characters in a field: IPTC's limit for a caption
MAX_READINGS = 6
# The IPTC digital source types that involve a generative model.
AI_SOURCE_TYPES = {"trainedAlgorithmicMedia", "compositeWithTrainedAlgorithmicMedia", "compositeSynthetic"}
# Those that say that the picture is as a camera or a scanner made it.
CAPTURES = {"digitalCapture", "computationalCapture", "negativeFilm", "positiveFilm", "print"}
CHARACTER_SET = (1, 90)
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


class Unsure(NamedTuple):
    """Text in an encoding that the file does not name."""

    readings: list[str]


Texts = dict[Any, str | Unsure]


@dataclass
class Blocks:
    exif: Texts = field(default_factory=dict)
    gps: dict[int, Any] = field(default_factory=dict)
    iim: Texts = field(default_factory=dict)
    xmp: Texts = field(default_factory=dict)
    space: spaces.Space | None = None


def read_metadata(file: bytes | Source) -> dict[str, Any]:
    """Return the fields that the file has, ready for JSON. A damaged block is passed over and the others are read.

    Text: `make`, `camera`, `creator`, `credit`, `caption`, `alt`, `copyright`, `place`, `source_type` (an IPTC URI),
    `taken` (ISO 8601, with an offset only if the file gives one) and `colour` (a space that browsers may miss).
    Degrees: `latitude`, `longitude`. True or absent: `ai_generated`, `c2pa_remote` (a manifest is kept elsewhere, and
    is not fetched). `c2pa`: see `read_credentials`. `unsure`: the likely readings of each field whose encoding is
    unknown, and which is therefore absent.
    """
    blocks = _blocks(file)
    found = _described(blocks)
    found["colour"] = blocks.space and blocks.space.name
    found["c2pa_remote"] = _sure(blocks.xmp, PROVENANCE).startswith("http")
    credentials = read_credentials(file.file if isinstance(file, Source) else file)
    found["c2pa"] = {key: text for key, value in credentials.items() if key in C2PA_FIELDS and (text := _text(value))}
    found["source_type"] = _source_type(found.get("source_type", ""), credentials)
    found["ai_generated"] = _term(found["source_type"]) in AI_SOURCE_TYPES
    return {name: value for name, value in found.items() if value} | _position(blocks)


def read_sidecar(data: bytes) -> dict[str, Any]:
    """The same fields from an XMP file. It is signed by nobody, so of source types only a declaration of AI counts."""
    try:
        blocks = Blocks(xmp=_properties(data))
    except (ElementTree.ParseError, StopIteration):
        raise Refusal("It is not a readable XMP sidecar.") from None
    found = _described(blocks)
    if _term(source_type := found.pop("source_type", "")) in AI_SOURCE_TYPES:
        found |= {"source_type": source_type, "ai_generated": True}
    return found | _position(blocks)


def _described(blocks: Blocks) -> dict[str, Any]:
    exif, iim, xmp = blocks.exif, blocks.iim, blocks.xmp
    found = {name: _first(xmp.get(key), iim.get(number), exif.get(tag)) for name, (key, number, tag) in FIELDS.items()}
    found["place"] = _joined([_first(xmp.get(key), iim.get(number)) for key, number in PLACE])
    found["taken"] = (
        _moment(_sure(exif, Base.DateTimeOriginal) + _sure(exif, Base.OffsetTimeOriginal))
        or _moment(_sure(xmp, EXIF + "DateTimeOriginal"))
        or _moment(_sure(xmp, PHOTOSHOP + "DateCreated"))
        or _moment(f"{_sure(iim, 55)} {_sure(iim, 60)}")
    )
    unsure = {name: value.readings for name, value in found.items() if isinstance(value, Unsure)}
    return {name: value for name, value in (found | {"unsure": unsure}).items() if value and name not in unsure}


def _first(*values: str | Unsure | None) -> str | Unsure:
    """A later block counts over an unsure one only if it says the same, and so settles its encoding."""
    first = next(filter(None, values), "")
    readings = first.readings if isinstance(first, Unsure) else []
    return next((value for value in values if value and value in readings), first)


def _joined(parts: list[str | Unsure]) -> str | Unsure:
    count = max((len(part.readings) for part in parts if isinstance(part, Unsure)), default=0)

    def reading(index: int) -> str:
        texts = (part if isinstance(part, str) else part.readings[min(index, len(part.readings) - 1)] for part in parts)
        return _text(", ".join(dict.fromkeys(filter(None, texts))))

    return Unsure([reading(index) for index in range(count)]) if count else reading(0)


def _sure(block: Texts, key: Any) -> str:
    return value if isinstance(value := block.get(key), str) else ""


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


def _blocks(file: bytes | Source) -> Blocks:
    """Pillow reports damage with errors of many kinds, and with warnings."""
    blocks = Blocks()
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        source = Source.of(file)
        image = source.open()
        blocks.space = spaces.declared(image, source.data)
        with suppress(Exception):
            if image.format == "PNG" and _trails_pixels(source.data):
                image = source.open()
                image.load()
        with suppress(Exception):
            # PNG's own getexif() decodes the whole picture in search of a late chunk.
            tags = Image.Image.getexif(image)
            blocks.exif = _decoded({tag: tags.get(tag) for _, _, tag in FIELDS.values() if tag})
            photo = tags.get_ifd(IFD.Exif)
            blocks.exif |= _decoded({tag: photo.get(tag) for tag in (Base.DateTimeOriginal, Base.OffsetTimeOriginal)})
            blocks.gps = tags.get_ifd(IFD.GPSInfo)
        with suppress(Exception):
            datasets = IptcImagePlugin.getiptcinfo(image) or {}
            texts = {number: value for (record, number), value in datasets.items() if record == 2 and 0 < number < 200}
            blocks.iim = _decoded(texts, charsets.declared(_bytes(datasets.get(CHARACTER_SET))))
        blocks.xmp = _properties(_packet(image))
    return blocks


def _decoded(block: dict[Any, Any], encoding: str = "utf-8") -> Texts:
    values = {key: _bytes(value) for key, value in block.items()}
    charset = charsets.Charset(values.values(), encoding)

    def read(raw: bytes) -> str | Unsure:
        text = charset.text(raw)
        return Unsure(list(map(_text, charset.readings(raw)[:MAX_READINGS]))) if text is None else _text(text)

    return {key: read(raw) for key, raw in values.items()}


def _bytes(value: Any) -> bytes:
    """Pillow hands EXIF's bytes over as Latin-1."""
    if isinstance(value, list):
        return b"; ".join(filter(None, (_bytes(item).strip(b"\0 ") for item in value)))
    return value.encode("latin-1", "replace") if isinstance(value, str) else value if isinstance(value, bytes) else b""


def _packet(image: Image.Image) -> bytes:
    # Some JPEG writers put XMP under a heading of their own, which Pillow does not know.
    strays = (body[body.index(b"<") :] for _, body in getattr(image, "applist", ()) if b"<x:xmpmeta" in body)
    return image.info.get("xmp") or next(strays, b"")


def _trails_pixels(png: bytes) -> bool:
    pixels = png.find(b"IDAT")
    return any(
        png.find(mark, pixels) > 0 for mark in (b"eXIfMM", b"eXIfII", b"XML:com.adobe", b"Raw profile type exif")
    )


def _properties(packet: bytes) -> Texts:
    """The top-level properties of an XMP packet. Those nested in them describe other things, such as a place shown."""
    if len(packet) > limits.MAX_METADATA_BYTES:
        raise Refusal(f"It is over the limit of {limits.MAX_METADATA_BYTES // 10**6} MB for XMP.")
    unicode = charsets.decoded(packet, json.detect_encoding(packet))
    text = UNPRINTABLE.sub("", unicode or packet.decode("latin-1")).strip("\ufeff \n\t")
    # XMP has no DTD, and entities are how a small packet is made to fill memory.
    if "<!DOCTYPE" in text:
        raise ElementTree.ParseError
    root = ElementTree.fromstring(text)
    found: dict[str, str] = {}
    for description in next(root.iter(RDF + "RDF")):
        found |= {name: _text(value) for name, value in description.attrib.items()}
        for element in description:
            items = [item.text for item in element.iter(RDF + "li")]
            if element.find(RDF + "Alt") is not None:  # translations, of which the first is the default
                items = items[:1]
            found[element.tag] = _text(items or element.get(RDF + "resource") or element.text)
    return {**found} if unicode else _decoded(found)


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = "; ".join(filter(None, map(_text, value)))
    return UNPRINTABLE.sub(" ", value).strip()[:MAX_TEXT] if isinstance(value, str) else ""


def _moment(text: str) -> str:
    if match := MOMENT.match(text):
        year, month, day, time, offset = match.groups("")
        with suppress(ValueError):
            when = date(int(year), int(month), int(day))
            return (datetime.fromisoformat(f"{when}T{time}{offset}") if time else when).isoformat()
    return ""


def _position(blocks: Blocks) -> dict[str, float]:
    gps, xmp = blocks.gps, blocks.xmp
    latitude = _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef), _sure(xmp, EXIF + "GPSLatitude"))
    longitude = _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef), _sure(xmp, EXIF + "GPSLongitude"))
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
    return -degrees if _bytes(side).strip(b"\0 ").upper() in (b"S", b"W") else degrees
