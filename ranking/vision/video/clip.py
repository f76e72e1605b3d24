"""A video file's frames, through PyAV."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO

import av
from av.stream import Disposition

from ranking.errors import Refusal
from ranking.vision.video import limits

DAMAGED = "The video is damaged or cut short, and no frame of it can be read."
OPTIONS = {
    # FFmpeg is handed an open file and may open nothing itself, whatever that file refers to.
    "protocol_whitelist": "none",
    "codec_whitelist": ",".join(limits.CODECS),
    "max_pixels": str(limits.MAX_PIXELS),
}
# Decoding every frame would take too long. Its cost is estimated and not timed, so that a video always gives the same
# stills. The rates are about one core's for H.264.
PIXELS_A_SECOND, BYTES_A_SECOND = 1.2e9, 20e6
SECONDS_A_MINUTE = 1.5
MAX_UNSEEN_SECONDS = 5


class Clip:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        with self._open() as stream:
            self.tags = {**stream.metadata, **stream.container.metadata}
            self.tick = stream.time_base or 1
            self.pixel_aspect = float(stream.sample_aspect_ratio or 1)
            self.pixels = max(1, stream.width * stream.height)
            packets = islice(_packets(stream), limits.MAX_FRAMES + 1)
            listed = [(packet.pts or 0, packet.is_keyframe, packet.is_discard) for packet in packets]
        # In ticks. A trimmed video keeps frames before its start, which are decoded and never shown.
        self.times = sorted({time for time, _, trimmed in listed if not trimmed})
        self.keys = sorted(time for time, key, _ in listed if key)
        if not (self.times and self.keys):
            raise Refusal(DAMAGED)
        self.seconds = self.microseconds(self.times[-1]) / 1e6
        if self.seconds > limits.MAX_SECONDS or len(listed) > limits.MAX_FRAMES:
            raise Refusal(f"The video is over the limit of {limits.MAX_SECONDS // 60} minutes.")

    def microseconds(self, time: int | None) -> int:
        return round(((time or 0) - self.times[0]) * self.tick * 10**6)

    def samples(self) -> Iterator[av.VideoFrame]:
        """Frames from all along it. Decoding starts at key frames, and goes on from each for its share of the time."""
        allowance = SECONDS_A_MINUTE * max(self.seconds / 60, 1) / max(self.times[-1] - self.times[0], 1)
        spent, running, start, end = 0.0, False, 0, 0
        with self._open() as stream:
            for packet in _packets(stream):
                time = packet.pts or 0
                if packet.is_keyframe:
                    end = next(iter(self.keys[bisect_right(self.keys, time) :][:1]), self.times[-1])
                affordable = spent <= allowance * max(end - self.times[0], 0)
                wanted = affordable or (end - time) * self.tick > MAX_UNSEEN_SECONDS
                if wanted and packet.is_keyframe and not running:
                    running, start = True, time
                if not running:
                    continue
                spent += self.pixels / PIXELS_A_SECOND + packet.size / BYTES_A_SECOND if wanted else 0
                stream.codec_context.skip_frame = "DEFAULT" if affordable else "NONREF"
                yield from _decode(stream, packet if wanted else None, start)
                running = wanted
            yield from _decode(stream, None, start)

    def neighbour(self, microseconds: int, frames: int) -> av.VideoFrame:
        place = bisect_left(self.times, microseconds, key=self.microseconds)
        target = self.times[min(max(place + frames, 0), len(self.times) - 1)]
        if self.microseconds(target) == microseconds:
            raise Refusal(f"This is the video's {'last' if frames > 0 else 'first'} frame.")
        key, running = self.keys[max(bisect_right(self.keys, target) - 1, 0)], False
        with self._open() as stream:
            for packet in _packets(stream):
                running = running or packet.pts == key
                if running and (found := _decode(stream, packet, target)):
                    return found[0]
            if found := _decode(stream, None, target):
                return found[0]
        raise Refusal("The video is damaged at that frame.")

    @contextmanager
    def _open(self) -> Iterator[av.VideoStream]:
        self.file.seek(0)
        reader = limits.container_of(self.file.read(16)) or "mov"
        self.file.seek(0)
        try:
            container = av.open(self.file, "r", format=reader, options=OPTIONS, metadata_errors="replace")
        except (av.FFmpegError, OSError, ValueError):
            raise Refusal(DAMAGED) from None
        with container:
            streams = [each for each in container.streams.video if Disposition.attached_pic not in each.disposition]
            if not streams:
                raise Refusal("The file has no picture track: it is sound alone, or damaged.")
            decoder = streams[0].codec_context
            if decoder is None or decoder.name not in limits.CODECS:
                raise Refusal("The video is not H.264, HEVC, VP8, VP9, AV1, MPEG-4, H.263, ProRes or Motion JPEG.")
            if not 0 < decoder.width * decoder.height <= limits.MAX_PIXELS:
                raise Refusal("The video's frames are over the limit of 8K, or their size cannot be read.")
            decoder.thread_count, decoder.options = 1, {"max_pixels": OPTIONS["max_pixels"]}
            yield streams[0]


def _packets(stream: av.VideoStream) -> Iterator[av.Packet]:
    """As far as the file can be read, since a recording may have been cut short."""
    with suppress(av.FFmpegError, OSError):
        packets = stream.container.demux(stream)  # type: ignore[attr-defined]
        yield from (packet for packet in packets if packet.size and packet.pts is not None)


def _decode(stream: av.VideoStream, packet: av.Packet | None, start: int) -> list[av.VideoFrame]:
    """The sound frames from `start` on. No packet ends a run, and gives the frames that were held back."""
    frames = []
    with suppress(av.FFmpegError):
        frames = stream.codec_context.decode(packet)
    if packet is None:
        stream.codec_context.flush_buffers()
    return [frame for frame in frames if frame.pts is not None and frame.pts >= start and not frame.is_corrupt]
