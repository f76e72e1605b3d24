"""Runs a graph on ONNX Runtime."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnxruntime

from ranking.vision.scale import resize

onnxruntime.disable_telemetry_events()
Session: TypeAlias = onnxruntime.InferenceSession


def session(graph: bytes | Path) -> Session:
    """On one thread: a process a core does more than threads within a picture."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return Session(graph, options, providers=["CPUExecutionProvider"])


def patches(rgb: np.ndarray, rows: int, columns: int, side: int) -> np.ndarray:
    """The picture as a grid of square patches: a line of values from 0 to 255 for each, in reading order."""
    pixels = resize(rgb, columns * side, rows * side).reshape(rows, side, columns, side * 3)
    return pixels.transpose(0, 2, 1, 3).reshape(rows * columns, -1).astype(np.float32)
