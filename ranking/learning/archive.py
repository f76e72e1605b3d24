"""Saves a dataclass of arrays, and of further such dataclasses, as a NumPy archive that holds no code."""

import zipfile
import zlib
from dataclasses import MISSING, fields, is_dataclass
from io import BytesIO
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

from ranking.errors import Refusal

Part = TypeVar("Part")


def dumps(part: Any, **stamps: str) -> bytes:
    file = BytesIO()
    np.savez_compressed(file, allow_pickle=False, **stamps, **_flatten(part, ""))
    return file.getvalue()


def loads(kind: type[Part], data: bytes, **stamps: str) -> Part:
    """Refuses an archive that was not saved with the same stamps."""
    try:
        with np.lib.npyio.NpzFile(BytesIO(data), allow_pickle=False) as arrays:
            for name, wanted in stamps.items():
                if str(arrays[name]) != wanted:
                    raise Refusal(f"The model is for {name} {arrays[name]}, but this release uses {wanted}.")
            return _build(kind, arrays, "")
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise Refusal("The file is not a Photodesk model, or is damaged.") from error


def _flatten(part: Any, prefix: str) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for field in fields(part):
        value, name = getattr(part, field.name), prefix + field.name
        if value is not None:
            arrays |= _flatten(value, f"{name}.") if is_dataclass(value) else {name: value}
    return arrays


def _build(kind: Any, arrays: Any, prefix: str) -> Any:
    """A field with a default may be absent, as it is from what was saved before the field existed."""
    values, hints = {}, get_type_hints(kind)
    for field in fields(kind):
        name, hint = prefix + field.name, hints[field.name]
        if field.default is MISSING or any(key == name or key.startswith(f"{name}.") for key in arrays):
            part = next(filter(is_dataclass, (hint, *get_args(hint))), None)
            values[field.name] = _build(part, arrays, f"{name}.") if part else arrays[name]
    return kind(**values)
