"""Runs a graph on ONNX Runtime."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnxruntime

from ranking.vision.scale import resize

onnxruntime.disable_telemetry_events()
Session: TypeAlias = onnxruntime.InferenceSession


def session(graph: bytes | Path, settings: Mapping[str, str] | None = None) -> Session:
    """On one thread: a process a core does more than threads within a picture."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    for name, value in (settings or {}).items():
        options.add_session_config_entry(name, value)
    return Session(graph, options, providers=["CPUExecutionProvider"])


def shared_session(path: Path, trailer: int) -> Session:
    """For a file from `Graph.serialise_apart`, whose weights stay mapped: all processes on a machine share them."""
    with path.open("rb") as file:
        end = file.seek(-trailer - 8, os.SEEK_END)
        start = file.seek(int.from_bytes(file.read(8)))
        graph = file.read(end - start)
    folder = "session.model_external_initializers_file_folder_path"
    return session(graph, {folder: str(path.parent), "session.disable_prepacking": "1"})


def patches(rgb: np.ndarray, rows: int, columns: int, side: int) -> np.ndarray:
    """The picture as a grid of square patches: a line of values from 0 to 255 for each, in reading order."""
    pixels = resize(rgb, columns * side, rows * side).reshape(rows, side, columns, side * 3)
    return pixels.transpose(0, 2, 1, 3).reshape(rows * columns, -1).astype(np.float32)
