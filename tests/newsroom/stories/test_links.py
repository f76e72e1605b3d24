import base64
import json

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from newsroom.models import Post
from newsroom.sources import page
from newsroom.stories import links
from ranking.errors import Refusal
from tests.support.pictures import photo
from tests.support.pipeline import work
from tests.support.webserver import WebServer

HTML = {"Content-Type": "text/html; charset=windows-1252"}
OG = '<meta property="og:image" content="../og.jpg">'
OEMBED = '<link rel="alternate" type="application/json+oembed" href="/{}">'
IMAGES = '<img src="/avatar.png"><img src="s.jpg" width=300><img src="m.jpg" srcset="l.jpg 2000w, m.jpg 800w">'
PASTE = """(data) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "image.png"));
  document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


@pytest.fixture
def web(local_services):
    with WebServer({"/short": (302, b"", {"Location": "/news/today/page"})}) as server:
        said = {"author_name": "Zoë", "url": f"{server.url}/full.jpg", "thumbnail_url": f"{server.url}/still.jpg"}
        server.routes |= {f"/{kind}": json.dumps(said | {"type": kind}).encode() for kind in ("photo", "video", "rich")}
        yield server


@pytest.mark.parametrize(
    ("html", "path", "author"),
    [
        (OG + IMAGES, "/news/og.jpg", ""),
        (IMAGES, "/news/today/l.jpg", ""),
        (OG + OEMBED.format("photo"), "/full.jpg", "Zoë"),
        (OG + OEMBED.format("rich"), "/news/og.jpg", ""),
        (OG + OEMBED.format("missing"), "/news/og.jpg", ""),
        (IMAGES + OEMBED.format("video"), "/still.jpg", "Zoë"),
        (OG + '<meta property="og:video" content="/clip.mp4">', "/clip.mp4", ""),
        (
            OG + '<meta property="og:video" content="/player.mp4"><meta property="og:video:type" content="text/html">',
            "/news/og.jpg",
            "",
        ),
        ('<meta property="og:image" content="file:///etc/hostname">' + IMAGES, "/news/today/l.jpg", ""),
    ],
)
def test_a_page_gives_what_it_declares_or_else_its_largest_picture(web, html, path, author):
    body = f'<meta property="og:title" content="Überflutung">{html}'.encode("cp1252")
    web.routes["/news/today/page"] = 200, body + bytes(page.MAX_PAGE_BYTES * (html == IMAGES)), HTML
    post = page.read(f"{web.url}/short")
    assert ([image.location for image in post.images], post.author, post.text) == (
        [web.url + path],
        author,
        "Überflutung",
    )


def test_a_link_is_found_in_what_a_chat_makes_of_it():
    for typed in ("see <https://a.test/x_(y)|this>", "(https://a.test/x_(y)).", " a.test/x_(y) "):
        assert links.address_in(typed) == "https://a.test/x_(y)"
    for typed in ("javascript:alert(1)", "ftp://a.test/x", "a flood", "https://me:secret@a.test/"):
        with pytest.raises(Refusal):
            links.address_in(typed)


def test_a_files_address_is_added_once(web, story, editor, client):
    web.routes["/a"] = 200, photo(1), {"Content-Type": "image/jpeg"}
    client.force_login(editor)
    for _ in range(2):
        assert client.post(reverse("api-links", args=[story.pk]), {"link": f"{web.url}/a"}).status_code == 201
    work()
    assert (story.entries.get().network, Post.objects.get().url) == ("link", f"{web.url}/a")


def test_a_link_that_gives_nothing_is_kept_and_becomes_the_source_of_a_pasted_picture(visit, web, story, editor):
    link = f"{web.url}/@witness/video/7300000000000000000"
    web.routes[link.removeprefix(web.url)] = 200, b"<p>Sign in", HTML
    adding = visit(editor, reverse("upload", args=[story.pk]))
    adding.get_by_label("A link").fill(link)
    adding.keyboard.press("Enter")
    expect(adding.locator(".message")).to_contain_text("shows no picture")
    adding.get_by_role("button", name="Use as the source").click()
    adding.keyboard.type("witness")
    adding.get_by_label("Posted at").fill("2012-10-29T20:00")
    for seed in (1, 2):
        with adding.expect_response("**/uploads/"):
            adding.evaluate(PASTE, base64.b64encode(photo(seed)).decode())
    work()

    post = Post.objects.get()
    assert (post.url, post.created_at.isoformat()) == (link, "2012-10-29T20:00:00+00:00")
    assert sorted(story.entries.values_list("author", flat=True)) == ["", "witness"] and not links.kept(story)
