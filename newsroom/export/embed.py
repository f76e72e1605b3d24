"""The file that leaves the desk: the same pixels where the format allows, our credit in it, and no position."""

import io
import re
import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import exiv2
from PIL import ExifTags, Image, ImageCms

from newsroom.export.containers import bare_jpeg, bare_png, bare_tiff, bare_webp, digest
from newsroom.export.notice import Notice, joined
from ranking.errors import Refusal
from ranking.vision import charsets, spaces, tags
from ranking.vision.box import Box
from ranking.vision.decode import Source, kind_of, whole
from ranking.vision.metadata import MAX_TEXT, UNPRINTABLE, read_metadata
from ranking.vision.sidecar import overlaid


@dataclass(frozen=True, slots=True)
class Embedded:
    data: bytes
    suffix: str
    untouched: bool  # the coded pixels are the original's

    @property
    def media_type(self) -> str:
        return next(f"image/{kind.lower()}" for kind, suffix in SUFFIXES.items() if suffix == self.suffix)


SUFFIXES = {"JPEG": ".jpg", "PNG": ".png", "WEBP": ".webp", "TIFF": ".tif"}
BARE = {"JPEG": bare_jpeg, "PNG": bare_png, "WEBP": bare_webp, "TIFF": bare_tiff}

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
CHARACTER_SET = "Iptc.Envelope.CharacterSet"


def embed(
    file: bytes, notice: Notice, anonymous: bool = False, crop: Box | None = None, sidecar: dict[str, Any] | None = None
) -> Embedded:
    """A cropped picture is converted, as is HDR and any format that Exiv2 cannot write: to JPEG, or PNG if lossless.

    An `anonymous` file keeps none of its own metadata but the orientation, the colours and the source type.
    """
    source = Source.of(file)
    data, own = source.data, read_metadata(source)
    own = {key: own[key] for key in own.keys() & {"source_type"}} if anonymous else own
    said = {**dict.fromkeys(own.get("unsure", ()), ""), **own, "date": own.get("taken")}
    superseded = [keys for name, keys in SUPERSEDED.items() if getattr(notice, name) not in (None, said.get(name))]
    # The file's own place is in several fields already, which this one only joins.
    notice = replace(notice, place=None) if notice.place == own.get("place") else notice
    notice = _with_own_rights(notice, own if anonymous else overlaid(own, sidecar))
    image = source.open()
    space = spaces.declared(image, data)
    kind = "JXL" if source.packed_as and image.format == "PNG" else kind_of(image)
    tangled = kind == "TIFF" and (anonymous or getattr(image, "is_animated", False))
    if kind in BARE and not (crop or tangled or (space and space.is_hdr)):
        # If Exiv2 cannot make sense of the file, the picture is converted below.
        with suppress(exiv2.Exiv2Error, Refusal):
            # Few programs know a colour space by its code, so it goes out as a profile.
            profile = spaces.profile_of(space) if space else None
            original = None if anonymous else data
            first, *rest = BARE[kind](data)
            written = b"".join((_write(first, original, notice, superseded, _orientation(image), profile), *rest))
            if kind != "TIFF" or digest(whole(written)) == digest(whole(source)):
                return Embedded(written, SUFFIXES[kind], True)
    original = None if anonymous else _carrier(image) if kind in ("HEIF", "AVIF") else data
    kind = "JPEG" if kind in ("JPEG", "WEBP", "HEIF", "AVIF", "JXL") else "PNG"
    pixels = whole(source)
    if crop:
        pixels = pixels.crop((crop.x, crop.y, crop.x + crop.width, crop.y + crop.height))
    out = io.BytesIO()
    pixels.save(out, kind, quality=97, subsampling=0, icc_profile=_srgb())
    del pixels
    try:
        return Embedded(_write(out.getvalue(), original, notice, superseded, orientation=None), SUFFIXES[kind], False)
    except exiv2.Exiv2Error as error:
        raise Refusal(f"The credit cannot be written into this picture: {error.message}.") from error


def _srgb() -> bytes:
    """A profile's header has the time of its making. That is fixed, so that a file sent again has the same bytes."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + profile[36:]


def _with_own_rights(notice: Notice, own: dict[str, Any]) -> Notice:
    """Repeat what must outlive a block that is dropped, such as the AI declaration in a C2PA manifest."""
    return replace(
        notice,
        creator=joined(own.get("creator", ""), notice.creator),
        caption=own.get("caption") if notice.caption is None else notice.caption,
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
    bare: bytes,
    original: bytes | None,
    notice: Notice,
    superseded: list[re.Pattern[str]],
    orientation: int | None,
    profile: bytes | None = None,
) -> bytes:
    """`orientation` is None for pixels that were converted."""
    with tags.lock:
        if original is not None:
            # Its own metadata may be damaged or too large. The notice repeats its creator and copyright.
            with suppress(exiv2.Exiv2Error):
                dropped = [DROPPED, *superseded, *([PIXEL_TAGS] if orientation is None else [])]
                return tags.write(bare, _noted(_kept(original, dropped), notice, orientation), profile)
        return tags.write(bare, _noted(tags.empty(), notice, orientation), profile)


def _kept(original: bytes, dropped: list[re.Pattern[str]]) -> tags.Blocks:
    """Its IIM is put into UTF-8, but for text whose encoding is unknown, which keeps its bytes."""
    exif, iim, xmp = tags.read(original, lambda key: KEPT.match(key) or key == CHARACTER_SET)
    encoding = charsets.declared(b"".join(_bytes(iim, CHARACTER_SET)))
    _remove(iim, CHARACTER_SET)
    charset = charsets.Charset(_bytes(iim), encoding)
    for datum in iim:
        if datum.typeId() == exiv2.TypeId.string and (text := charset.text(*_bytes([datum]))):
            datum.setValue(text)
    for block in (exif, iim, xmp):
        for key in [datum.key() for datum in block if any(pattern.search(datum.key()) for pattern in dropped)]:
            del block[key]
    return exif, iim, xmp


def _bytes(iim: Any, key: str | None = None) -> list[bytes]:
    """Of its text, or of one dataset's."""
    texts = (each for each in iim if each.typeId() == exiv2.TypeId.string and key in (None, each.key()))
    return [each.toString().encode(errors="surrogateescape") for each in texts]


def _noted(blocks: tags.Blocks, notice: Notice, orientation: int | None) -> tags.Blocks:
    exif, iim, xmp = blocks
    if not exif.empty() or orientation not in (None, 1):
        exif["Exif.Image.Orientation"] = orientation or 1
    texts = {name: UNPRINTABLE.sub(" ", getattr(notice, name) or "").strip()[:MAX_TEXT] for name in FIELDS}
    for name, (key, _, _) in FIELDS.items():
        if texts[name]:
            _set_xmp(xmp, key, texts[name])
    _set_iim(iim, {name: text for name, text in texts.items() if text and FIELDS[name][1]})
    if notice.date:
        day, _, time = notice.date.partition("T")
        iim["Iptc.Application2.DateCreated"] = day
        # IIM has no time without a zone.
        if re.search("[+-]", time):
            iim["Iptc.Application2.TimeCreated"] = re.sub(r"\.\d+", "", time)
    return blocks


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


def _set_iim(iim: Any, texts: dict[str, str]) -> None:
    """A block has one encoding. While text in an unknown one remains, only ASCII can join it, and XMP has the rest."""
    keys = {name: f"Iptc.Application2.{FIELDS[name][1]}" for name in texts}
    others = _bytes(datum for datum in iim if datum.key() not in keys.values())
    if is_utf8 := all(charsets.decoded(raw) is not None for raw in others):
        iim[CHARACTER_SET] = "\x1b%G"
    for name, text in texts.items():
        if not (is_utf8 or text.isascii()):
            old = b"; ".join(_bytes(iim, keys[name]))
            if text not in charsets.Charset([old]).readings(old):
                _remove(iim, keys[name])
            continue
        _remove(iim, keys[name])
        limit = FIELDS[name][2]
        for part in text.split("; ") if name == "creator" else [text]:
            # Prose can be cut short, but half a name would be printed as a wrong credit. XMP has it whole.
            if len(part.encode()) <= limit or name in ("caption", "instructions"):
                iim.add(exiv2.IptcKey(keys[name]), exiv2.StringValue(part.encode()[:limit].decode(errors="ignore")))


def _remove(block: Any, key: str) -> None:
    for name in [name for datum in block if re.split(r"[\[/]", name := datum.key())[0] == key]:
        del block[name]
