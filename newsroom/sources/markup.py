"""The words, links and pictures in a piece of HTML."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import urljoin

Attributes = dict[str, str]

PICTURE = re.compile(r"\.(jpe?g|png|webp|gif|avif|hei[cf]|jxl|tiff?)($|[?#])", re.IGNORECASE)
VIDEO = re.compile(r"\.(mp4|m4v|mov|webm)($|[?#])", re.IGNORECASE)
VIDEO_TYPES = ("video/mp4", "video/quicktime", "video/webm", "video/x-m4v")
# A page about a file, whose address ends as the file's does.
FILE_PAGE = re.compile(r"/wiki/|/blob/|[/=][^\W\d]+(:|%3A)[^/]+$", re.IGNORECASE)
DECORATION = re.compile(
    r"gravatar\.com/|/(avatars?|emojis?|smilies|buddyicons|profile_images)/|feedburner\.com/~|\.svg($|\?)"
    r"|/(avatar|blank|spacer|pixel|lazy|placeholder|1x1)([-_]?\d*)\.\w+($|\?)|[?&](s|size)=(\d\d|1[0-5]\d)($|&)",
    re.IGNORECASE,
)
DECORATIVE_CLASSES = {"avatar", "gravatar", "emoji", "wp-smiley", "emojione", "custom-emoji"}
ICON_PIXELS = 100
# Scripts that load pictures late keep the real address in one of these, and a placeholder in `src`.
SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-original-src", "data-url", "src")
SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
# An address may hold commas, but does not end in one.
CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+|\s+([^,]*)|$)")
DESCRIPTOR = re.compile(r"(\d{1,6}(?:\.\d+)?)([wx])")


@dataclass(frozen=True)
class Shown:
    """A picture on a page, at the largest size that the page names."""

    address: str
    alt: str = ""
    width: int = 0  # as the page claims, or 0
    versions: frozenset[str] = frozenset()  # the addresses of all its sizes


@dataclass(frozen=True)
class _Image:
    attributes: Attributes
    sources: list[Attributes]  # of the <picture> around it
    link: str


class Markup(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.anchors: list[Attributes] = []
        self.metas: list[Attributes] = []
        self.links: list[Attributes] = []
        self._images: list[_Image] = []
        self._videos: list[list[Attributes]] = []
        self._sources: list[Attributes] = []
        self._words: list[str] = []
        self._link = self._base = ""
        self._in_code = False
        self.feed(html.replace("<![", "<!"))  # the parser raises at a marked section that it does not know
        self.close()

    @property
    def text(self) -> str:
        lines = (" ".join(line.split()) for line in "".join(self._words).splitlines())
        return "\n".join(filter(None, lines))

    def pictures(self, base: str) -> list[Shown]:
        """In the page's order, without avatars, emoji, icons and counters. `base` is the page's address."""
        base = absolute(base, self._base) or base
        found: dict[str, Shown] = {}
        for image in self._images:
            if shown := _shown(image, base):
                found.setdefault(shown.address, shown)
        return list(found.values())

    def videos(self, base: str) -> list[str]:
        """One address for each <video> that offers MP4, MOV or WebM."""
        base = absolute(base, self._base) or base
        offers = ([s["src"] for s in video if is_video(s.get("src", ""), s.get("type", ""))] for video in self._videos)
        return [absolute(base, addresses[0]) for addresses in offers if addresses]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: (value or "").strip() for name, value in attrs}
        if tag == "a":
            self.anchors.append(attributes)
            self._link = attributes.get("href", "")
        elif tag == "img":
            self._images.append(_Image(attributes, self._sources, self._link))
            self._sources = []
        elif tag == "video":
            self._sources = [attributes]
            self._videos.append(self._sources)
        elif tag == "source":
            self._sources.append(attributes)
        elif tag in ("meta", "link"):
            (self.metas if tag == "meta" else self.links).append(attributes)
        elif tag == "base":
            self._base = self._base or attributes.get("href", "")
        elif tag in ("script", "style"):
            self._in_code = True
        elif tag in ("p", "br", "div", "li", "td", "blockquote", "figcaption"):
            self._words.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            self._link = ""
        elif tag in ("picture", "video", "audio"):
            self._sources = []
        elif tag in ("script", "style"):
            self._in_code = False

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            self._words.append(data)


def is_picture(address: str, kind: str = "") -> bool:
    """By its media type or, where none is given, by how its address ends."""
    if kind:
        return bool(address) and kind.lower().startswith("image")
    return bool(PICTURE.search(address)) and not FILE_PAGE.search(address[-500:])


def is_video(address: str, kind: str = "") -> bool:
    if "/" in kind:
        return bool(address) and kind.lower().startswith(VIDEO_TYPES)
    return bool(VIDEO.search(address)) and not FILE_PAGE.search(address[-500:])


def is_decoration(address: str, *sides: int) -> bool:
    """An avatar, an icon or a counter. `sides` are its width and height, or 0 where not known."""
    return bool(DECORATION.search(address)) or 0 < max(sides, default=0) <= ICON_PIXELS or 1 in sides


def pixels(value: str) -> int:
    """A width or height, or 0 for one such as "100%"."""
    match = re.fullmatch(r"(\d{1,12})(\.\d*)?(px)?", value.strip())
    return int(match[1]) if match else 0


def absolute(base: str, address: str) -> str:
    try:
        return urljoin(base, address.strip()) if address.strip() else ""
    except ValueError:
        return ""


def _shown(image: _Image, base: str) -> Shown | None:
    own = image.attributes
    if DECORATIVE_CLASSES & set(own.get("class", "").lower().split()):
        return None
    name = next((name for name in SOURCES if own.get(name)), "src")
    width, height = pixels(own.get("width", "")), pixels(own.get("height", ""))
    if own.get("width") == "0":
        return None
    if name != "src" and width == 1:  # the placeholder's size
        width = height = 0
    # For each address its width, and then its density.
    sizes = dict(size for element in (own, *image.sources) for size in _source_set(element, width))
    sizes.setdefault(own.get(name, ""), (width, 1))
    sizes = {
        found: size
        for address, size in sizes.items()
        if (found := absolute(base, address)) and not found.startswith(("data:", "blob:", "about:"))
    }
    best = max(sizes, key=sizes.__getitem__, default="")
    if is_picture(link := absolute(base, image.link)) and not is_decoration(link):
        return Shown(link, own.get("alt", ""), sizes[best][0] if best else 0, frozenset({link, *sizes}))
    if not best or is_decoration(best, sizes[best][0], height):
        return None
    return Shown(best, own.get("alt", ""), sizes[best][0], frozenset(sizes))


def _source_set(element: Attributes, width: int) -> list[tuple[str, tuple[int, float]]]:
    listed = next((element[name] for name in SOURCE_SETS if element.get(name)), "")
    sizes = []
    for address, descriptor in CANDIDATE.findall(re.sub(r"[\s,]{20,}", ", ", listed[:50_000])):
        match = DESCRIPTOR.match(descriptor)
        number, unit = (float(match[1]), match[2]) if match else (1, "x")
        sizes.append((address, (int(number), 1.0) if unit == "w" else (int(width * number), number)))
    return sizes
