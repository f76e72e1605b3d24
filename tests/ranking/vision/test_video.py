import io
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from ranking.errors import Refusal
from ranking.vision.metadata import read_metadata
from ranking.vision.video import choosing, decoder, limits, rendering
from ranking.vision.video import clip as clips
from ranking.vision.video.clip import Clip
from tests.support.videos import shot, two_views, video
from tests.support.webserver import WebServer


def stills(data):
    clip = Clip(io.BytesIO(data))
    return list(rendering.render(clip, choosing.choose(clip)))


def seconds(data):
    return [still.microseconds / 1e6 for still in stills(data)]


def pixels(still):
    return np.asarray(Image.open(io.BytesIO(still.jpeg))).astype(int)


@pytest.mark.parametrize("kind", [{}, {"format": "mov"}, {"format": "webm", "codec": "libvpx-vp9"}])
def test_each_view_gives_its_sharpest_frame(kind):
    assert seconds(two_views(**kind)) == [0.25, 1]


def test_black_blurred_and_barely_moved_frames_give_no_still():
    black = np.zeros_like(shot(1))
    assert seconds(video([black, shot(1), shot(2, blur=4), np.roll(shot(1, blur=1), 40, 1), black], rate=1)) == [1]
    assert len(seconds(video([black, black], rate=1))) == 1


def test_many_views_give_a_few_stills():
    assert len(seconds(video([shot(seed, size=(240, 160)) for seed in range(1, 10)], rate=1))) == limits.MAX_STILLS


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (-90, False), (180, False), (0, True)])
def test_a_still_is_upright(degrees, mirrored):
    (still,) = stills(video([shot(1)], adjust=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored)))
    upright = np.rot90(shot(1), degrees // 90)
    assert np.abs(pixels(still) - (upright[:, ::-1] if mirrored else upright)).mean() < 4


def test_a_still_has_square_pixels():
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    assert pixels(stills(video([shot(1)], adjust=widen))[0]).shape == (320, 640, 3)


@pytest.mark.parametrize(("transfer", "grey", "white"), [(18, 97, 191), (16, 97, 148)])
def test_hdr_keeps_its_contrast_and_its_colours(transfer, grey, white):
    def declare(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = transfer, 9

    bars = np.uint8([[(grey,) * 3, (white,) * 3, (white, grey, grey)]]).repeat(64, 0).repeat(64, 1)
    shown = pixels(stills(video([bars], adjust=declare))[0])[32, 32::64]
    assert np.abs(shown[0] - 101).max() <= 3  # 26 nits, where white is 203
    assert 220 <= shown[1].min() <= shown[1].max() < 255
    assert shown[2, 0] > 225 > 100 > shown[2, 1]


def test_a_still_says_when_and_where_its_video_was_made():
    tags = {"creation_time": "2024-05-01T10:00:00Z", "location": "-33.8568+151.2153/", "artist": "Zoë"}
    found = read_metadata(stills(two_views(tags=tags))[1].jpeg)
    assert found == {
        "taken": "2024-05-01T10:00:01+00:00",
        "latitude": -33.8568,
        "longitude": 151.2153,
        "creator": "Zoë",
    }


@pytest.fixture(scope="module")
def counting():
    """A minute in which each frame is brighter than the last, with frames stored out of order."""
    frames = [np.full((32, 32, 3), 4 * number, np.uint8) for number in range(60)]
    return Clip(io.BytesIO(video(frames, rate=1, preset="fast", g="20", bf="2", sc_threshold="0", crf="4")))


@pytest.mark.parametrize(("start", "step", "end"), [(5, 1, 6), (20, -1, 19), (19, 10, 29), (55, 10, 59), (3, -10, 0)])
def test_a_step_lands_on_the_very_frame(counting, start, step, end):
    frame = counting.neighbour(start * 10**6, step)
    assert counting.microseconds(frame.pts) == end * 10**6
    assert round(frame.to_ndarray(format="rgb24").mean() / 4) == end


def test_there_is_no_step_past_either_end(counting):
    for start, step, end in ((0, -1, "first"), (59 * 10**6, 1, "last")):
        with pytest.raises(Refusal, match=f"{end} frame"):
            counting.neighbour(start, step)


def test_a_costly_video_is_sampled_all_along(counting, monkeypatch):
    assert len(list(counting.samples())) == 60
    monkeypatch.setattr(clips, "PIXELS_A_SECOND", 1)
    times = [frame.time for frame in counting.samples()]
    assert len(times) < 40
    assert np.diff([0, *times, 59]).max() <= clips.MAX_UNSEEN_SECONDS + 3


def test_a_recording_that_was_cut_short_gives_what_it_has():
    whole = video([shot(1), shot(2), shot(3)], "webm", "libvpx", rate=1, g="1")
    assert seconds(whole[: len(whole) * 4 // 5]) == [0, 1]


def test_what_cannot_be_used_is_refused_with_its_cause(monkeypatch):
    with av.open(sound := io.BytesIO(), "w", format="mp4") as container:
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
        frame.sample_rate, stream = 8000, container.add_stream("aac", 8000)
        container.mux([*stream.encode(frame), *stream.encode()])
    monkeypatch.setattr(limits, "MAX_SECONDS", 1)
    causes = {
        "sound alone": sound.getvalue(),
        "cut short": two_views()[:2000],
        "over the limit": two_views(),
        "not H.264": video([shot(1)], "matroska", "ffv1"),
    }
    for cause, data in causes.items():
        with pytest.raises(Refusal, match=cause):
            stills(data)


def test_a_playlist_opens_no_address_and_no_other_file(tmp_path):
    (tmp_path / "other.mp4").write_bytes(two_views())
    with WebServer({"/other.mp4": two_views()}) as server:
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{server.url}/other.mp4\n#EXT-X-ENDLIST\n",
            f"ffconcat version 1.0\nfile {tmp_path}/other.mp4\n",
        ):
            with pytest.raises(Refusal):
                stills(text.encode())
        assert not server.seen


def test_a_decoder_that_takes_too_long_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DECODING_SECONDS", 0.01)
    (tmp_path / "a.mp4").write_bytes(two_views())
    with (tmp_path / "a.mp4").open("rb") as file, pytest.raises(Refusal, match="to decode"):
        decoder.best_stills(file)
