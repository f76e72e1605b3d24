"""The words and links in a piece of HTML."""

from html.parser import HTMLParser


class Markup(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.anchors: list[dict[str, str]] = []
        self.images: list[dict[str, str]] = []
        self._words: list[str] = []
        self.feed(html)
        self.close()

    @property
    def text(self) -> str:
        lines = (" ".join(line.split()) for line in "".join(self._words).splitlines())
        return "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("a", "img"):
            (self.anchors if tag == "a" else self.images).append({name: value or "" for name, value in attrs})
        elif tag in ("p", "br", "div", "li", "td", "blockquote"):
            self._words.append("\n")

    def handle_data(self, data: str) -> None:
        self._words.append(data)
