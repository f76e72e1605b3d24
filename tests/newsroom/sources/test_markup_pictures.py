import pytest

from newsroom.sources.markup import Markup

PAGE = "https://paper.test/news/story/"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<img src="s.jpg" width="300" srcset="l.jpg 1600w,m.jpg 800w">', ["l.jpg"]),
        ('<img src="full.jpg" width="4000" srcset="m.jpg 800w, l.jpg 2048w">', ["full.jpg"]),
        ('<img src="s.jpg" srcset="m.jpg, l.jpg 2x">', ["l.jpg"]),
        ('<img srcset="w_3,h_2/a.jpg 300w, w_9,h_6/a.jpg 900w">', ["w_9,h_6/a.jpg"]),
        ('<img src="s.jpg" width="75" height="50" srcset="l.jpg 900w">', ["l.jpg"]),
        ('<picture><source srcset="l.webp 900w"><img src="s.jpg"></picture><img src="b.jpg">', ["l.webp", "b.jpg"]),
        ('<img src="wait.gif" width="1" height="1" data-lazy-src="a.jpg">', ["a.jpg"]),
        ('<img src="data:image/gif;base64,AA" data-srcset="s.jpg 300w, l.jpg 900w">', ["l.jpg"]),
        ('<img src="data:," data-src="a.jpg"><noscript><img src="a.jpg"></noscript>', ["a.jpg"]),
        ('<a href="full.png"><img src="t.png" width="80"></a><img src="b.jpg">', ["full.png", "b.jpg"]),
        ('<a href="/w/Datei:Pier.jpg"><img src="a.jpg"></a>', ["a.jpg"]),
        ('<img class="avatar" src="me.jpg"><img src="e.png" width="72" height="72"><img src="/avatars/7.jpg">', []),
        ('<img src="avatar-premiere.jpg" width="100%"><img src="count" height="1">', ["avatar-premiere.jpg"]),
        ('<![odd]><base href="sub/"><img src="a.jpg"><img src="http://[">', ["sub/a.jpg"]),
    ],
)
def test_each_picture_is_found_at_its_largest(html, expected):
    assert [shown.address for shown in Markup(html).pictures(PAGE)] == [PAGE + name for name in expected]


def test_scripts_are_not_words():
    assert Markup("<style>p {}</style><p>Storm<script>track()</script>").text == "Storm"
