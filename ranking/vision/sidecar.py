"""A picture's metadata with an XMP sidecar laid over it. Both are kept, so either can be replaced."""

from typing import Any

Fields = dict[str, Any]


def overlaid(metadata: Fields, sidecar: Fields | None) -> Fields:
    """The sidecar has the last word on each field that it gives, and takes the place of any earlier one."""
    own = metadata.get("embedded", metadata)
    if not sidecar:
        return own
    unsure = sidecar.get("unsure", {})
    found = {name: value for name, value in own.items() if name not in unsure} | sidecar
    unsure = {name: texts for name, texts in own.get("unsure", {}).items() if name not in sidecar} | unsure
    found.pop("unsure", None)
    return found | ({"unsure": unsure} if unsure else {}) | {"embedded": own, "sidecar": sidecar}
