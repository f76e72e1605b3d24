"""Made-up video files."""

import io

import av
import numpy as np
from PIL import Image, ImageFilter

from tests.support.pictures import photo


def shot(seed, blur=0, size=(480, 320)):
    """Each seed gives another view."""
    image = Image.open(io.BytesIO(photo(seed))).resize(size)
    return np.asarray(image.filter(ImageFilter.GaussianBlur(blur)))


def video(frames, format="mp4", codec="libx264", rate=4, tags=(), adjust=lambda stream: None, **options):
    """`frames` are RGB arrays, and `options` are the encoder's."""
    out = io.BytesIO()
    speed = {"preset": "ultrafast", "crf": "18"} if codec == "libx264" else {"deadline": "realtime", "b": "4M"}
    with av.open(out, "w", format=format) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, rate, speed | options)
        stream.height, stream.width = frames[0].shape[:2]
        stream.codec_context.thread_count = 1
        adjust(stream)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return out.getvalue()


def two_views(**options):
    """Six frames, of which the second and the fifth are sharp."""
    return video([shot(seed, blur) for seed in (1, 2) for blur in (1, 0, 1)], **options)
