"""The file that leaves the desk: the same pixels where the format allows, our credit in it, and no position."""

import io
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import exiv2
import numpy as np
from PIL import ExifTags, Image, ImageCms

from newsroom.export.containers import bare_jpeg, bare_png, bare_webp
from newsroom.export.notice import Notice, joined
from ranking.errors import Refusal
from ranking.vision.box import Box
from ranking.vision.decode import FORMATS, decode
from ranking.vision.metadata import MAX_TEXT, UNPRINTABLE, read_metadata


@dataclass(frozen=True, slots=True)
class Embedded:
    data: bytes
    suffix: str
    untouched: bool  # the coded pixels are the original's

    @property
    def media_type(self) -> str:
        return next(f"image/{kind.lower()}" for kind, suffix in SUFFIXES.items() if suffix == self.suffix)


SUFFIXES = {"JPEG": ".jpg", "PNG": ".png", "WEBP": ".webp", "TIFF": ".tif"}
# A TIFF's pixels and tags are one structure, which Exiv2 builds anew from the tags that are kept.
BARE: dict[str, Callable[[bytes], bytes]] = {"JPEG": bare_jpeg, "PNG": bare_png, "WEBP": bare_webp, "TIFF": bytes}

# A notice's field: its XMP property, and its IIM dataset with the most bytes that this may hold.
FIELDS = {
    "caption": ("Xmp.dc.description", "Caption", 2000),
    "alt": ("Xmp.iptc.AltTextAccessibility", "", 0),
    "place": ("Xmp.iptc.Location", "SubLocation", 32),
    "creator": ("Xmp.dc.creator", "Byline", 32),
    "credit": ("Xmp.photoshop.Credit", "Credit", 32),
    "copyright": ("Xmp.dc.rights", "Copyright", 128),
    "source": ("Xmp.photoshop.Source", "Source", 32),
    "instructions": ("Xmp.photoshop.Instructions", "SpecialInstructions", 256),
    "url": ("Xmp.dc.source", "", 0),
    "date": ("Xmp.photoshop.DateCreated", "", 0),
    "terms": ("Xmp.xmpRights.UsageTerms", "", 0),
    "event": ("Xmp.iptcExt.Event", "", 0),
    "source_type": ("Xmp.iptcExt.DigitalSourceType", "", 0),
}
# Of the file's own metadata, the standard groups for camera, description and rights go with it...
KEPT = re.compile(
    r"Exif\.(Image|Photo|Iop)\.|Iptc\.Application2\.|Xmp\.(dc|photoshop|xmp|xmpRights|iptc|iptcExt|plus|cc|exif|aux)\."
)
# ...less positions, and the opaque blocks and previews that can hold one. 0xcd41 is a TIFF's C2PA manifest.
# The source type is written afresh, and only if it can be believed.
DROPPED = re.compile(
    r"GPS|Latitude|Longitude|Geo|MakerNote|DNGPrivate|ImageResources|ImageSourceData|SubIFDs|XMLPacket|IPTCNAA"
    r"|Thumbnail|Preview|Ancestors|\.0x|DigitalSourceType"
)
# Wherever else a file says what these fields say. Picture systems differ in which they read first.
SUPERSEDED = {
    "caption": re.compile(r"ImageDescription|UserComment|XPTitle|XPComment|dc\.description|Application2\.Caption"),
    "alt": re.compile(r"Accessibility"),
    "place": re.compile(r"Location|\.City|State$|\.Country"),
    "date": re.compile(r"Date|Time(Original|Digitized|Created)|(Offset|SubSec|Digitization)Time"),
}
# After conversion these would describe pixels that are gone.
PIXEL_TAGS = re.compile(r"Exif\.Iop\.|Exif\.Image\.(?!Make|Model|Artist|Copyright)|Dimension|ColorSpace|ICCProfile")

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
# Exiv2's register of XMP namespaces is global, and reading a file adds to it.
_lock = threading.Lock()


def embed(data: bytes, notice: Notice, anonymous: bool = False, crop: Box | None = None) -> Embedded:
    """A cropped picture is converted, as is a format that Exiv2 cannot write: to JPEG if it was lossy, or else to PNG.

    An `anonymous` file keeps none of its own metadata but the orientation, the colours and the source type.
    """
    own = read_metadata(data)
    own = {key: own[key] for key in own.keys() & {"source_type"}} if anonymous else own
    said = {**own, "date": own.get("taken")}
    superseded = [tags for name, tags in SUPERSEDED.items() if getattr(notice, name) not in (None, said.get(name))]
    notice = _with_own_rights(notice, own)
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    kind = "JPEG" if image.format == "MPO" else str(image.format)
    if kind in BARE and not crop and not (kind == "TIFF" and (anonymous or getattr(image, "is_animated", False))):
        # If Exiv2 cannot make sense of the file, the picture is converted below.
        with suppress(exiv2.Exiv2Error, Refusal):
            written = _write(BARE[kind](data), None if anonymous else data, notice, superseded, _orientation(image))
            if kind != "TIFF" or np.array_equal(decode(written, None).rgb, decode(data, None).rgb):
                return Embedded(written, SUFFIXES[kind], True)
    original = None if anonymous else _carrier(image) if kind in ("HEIF", "AVIF") else data
    kind = "JPEG" if kind in ("JPEG", "WEBP", "HEIF", "AVIF") else "PNG"
    rgb = decode(data, None).rgb
    if crop:
        rgb = rgb[crop.y : crop.y + crop.height, crop.x : crop.x + crop.width]
    out = io.BytesIO()
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(rgb).save(out, kind, quality=97, subsampling=0, icc_profile=srgb)
    try:
        return Embedded(_write(out.getvalue(), original, notice, superseded, orientation=None), SUFFIXES[kind], False)
    except exiv2.Exiv2Error as error:
        raise Refusal(f"The credit cannot be written into this picture: {error.message}.") from error


def _with_own_rights(notice: Notice, own: dict[str, Any]) -> Notice:
    """Repeat what must outlive a block that is dropped, such as the AI declaration in a C2PA manifest."""
    return replace(
        notice,
        creator=joined(own.get("creator", ""), notice.creator),
        caption=own.get("caption") if notice.caption is None else notice.caption,
        # The file's own place is in several fields already, which this one only joins.
        place=None if notice.place == own.get("place") else notice.place,
        credit=notice.credit or own.get("credit", ""),
        copyright=own.get("copyright", notice.copyright),
        source_type=own.get("source_type", notice.source_type),
    )


def _carrier(image: Image.Image) -> bytes:
    """Exiv2 misses the metadata of some HEIF files, so it gets Pillow's reading of it in a one-pixel picture."""
    out = io.BytesIO()
    blocks = {name: image.info.get(name) or b"" for name in ("exif", "xmp")}
    Image.new("RGB", (1, 1)).save(out, "WEBP", **blocks)
    return out.getvalue()


def _orientation(image: Image.Image) -> int:
    with suppress(Exception):  # as in decoding, broken metadata means upright
        if (orientation := image.getexif().get(ExifTags.Base.Orientation)) in range(1, 9):
            return int(orientation or 1)
    return 1


def _write(
    bare: bytes, original: bytes | None, notice: Notice, superseded: list[re.Pattern[str]], orientation: int | None
) -> bytes:
    """`orientation` is None for pixels that were converted."""
    with _lock:
        if original is not None:
            # Its own metadata may be damaged or too large. The notice repeats its creator and copyright.
            with suppress(exiv2.Exiv2Error):
                dropped = [DROPPED, *superseded, *([PIXEL_TAGS] if orientation is None else [])]
                return _written(bare, _kept(original, dropped), notice, orientation)
        return _written(bare, (exiv2.ExifData(), exiv2.IptcData(), exiv2.XmpData()), notice, orientation)


def _kept(original: bytes, dropped: list[re.Pattern[str]]) -> tuple[Any, Any, Any]:
    source = exiv2.ImageFactory.open(original)
    source.readMetadata()
    blocks = exiv2.ExifData(), exiv2.IptcData(), exiv2.XmpData()
    for old, new in zip((source.exifData(), source.iptcData(), source.xmpData()), blocks, strict=True):
        for datum in old:
            key = datum.key()
            if KEPT.match(key) and not any(pattern.search(key) for pattern in dropped):
                new.add(datum)
    # The block is about to be marked as UTF-8.
    for datum in blocks[1]:
        if datum.typeId() == exiv2.TypeId.string and re.search("[\udc80-\udcff]", text := datum.toString()):
            datum.setValue(text.encode(errors="surrogateescape").decode("cp1252", errors="replace"))
    return blocks


def _written(bare: bytes, blocks: tuple[Any, Any, Any], notice: Notice, orientation: int | None) -> bytes:
    exif, iim, xmp = blocks
    if not exif.empty() or orientation not in (None, 1):
        exif["Exif.Image.Orientation"] = orientation or 1
    iim["Iptc.Envelope.CharacterSet"] = "\x1b%G"
    for field, (key, dataset, limit) in FIELDS.items():
        if text := UNPRINTABLE.sub(" ", getattr(notice, field) or "").strip()[:MAX_TEXT]:
            _set_xmp(xmp, key, text)
            if dataset:
                _set_iim(iim, dataset, text, limit)
    if notice.date:
        day, _, time = notice.date.partition("T")
        iim["Iptc.Application2.DateCreated"] = day
        # IIM has no time without a zone.
        if re.search("[+-]", time):
            iim["Iptc.Application2.TimeCreated"] = re.sub(r"\.\d+", "", time)
    target = exiv2.ImageFactory.open(bare)
    target.readMetadata()
    target.setExifData(exif)
    target.setXmpData(xmp)
    if target.checkMode(exiv2.MetadataId.Iptc) == exiv2.AccessMode.ReadWrite:
        target.setIptcData(iim)
    target.writeMetadata()
    return bytes(target.data())


def _set_xmp(xmp: Any, key: str, text: str) -> None:
    # Values are built by type, because Exiv2 reads a string that opens with `lang=` or `type=` as an instruction.
    kind = exiv2.XmpProperties.propertyType(exiv2.XmpKey(key))
    match exiv2.TypeId.langAlt if key == FIELDS["alt"][0] else kind:  # the property is newer than Exiv2's tables
        case exiv2.TypeId.langAlt:
            value = exiv2.LangAltValue({"x-default": text})
        case exiv2.TypeId.xmpSeq:
            value = exiv2.XmpArrayValue(text.split("; "), exiv2.TypeId.xmpSeq)
        case _:
            value = exiv2.XmpTextValue(f" {text}" if text.startswith("type=") else text)
    _remove(xmp, key)
    xmp.add(exiv2.XmpKey(key), value)


def _set_iim(iim: Any, dataset: str, text: str, limit: int) -> None:
    key = f"Iptc.Application2.{dataset}"
    _remove(iim, key)
    for part in text.split("; ") if dataset == "Byline" else [text]:
        # Prose can be cut short, but half a name would be printed as a wrong credit. XMP has it whole.
        if len(part.encode()) <= limit or dataset in ("Caption", "SpecialInstructions"):
            iim.add(exiv2.IptcKey(key), exiv2.StringValue(part.encode()[:limit].decode(errors="ignore")))


def _remove(block: Any, key: str) -> None:
    for name in [name for datum in block if re.split(r"[\[/]", name := datum.key())[0] == key]:
        del block[name]
