"""Content Credentials (C2PA), read offline with the library of the standard's makers."""

import io
import json
from collections.abc import Iterator
from typing import Any

# A manifest store opens with a JUMBF description box whose type starts with these letters, in every format.
MARK = b"jumdc2pa"
# By default the library fetches remote manifests and resolves identities, which would tell their hosts what we hold.
OFFLINE = {
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    "core": {"decode_identity_assertions": False, "allowed_network_hosts": []},
}


def read_credentials(data: bytes) -> dict[str, Any]:
    """Summarise the embedded manifest, if there is one.

    `state` is "valid" (the file is as it was signed), "invalid" or "unreadable". No trust list is consulted, so
    `signer` is only the name on the certificate. `own_types` are the source types that the latest manifest gives
    to this very file, last action first. `all_types` are those declared anywhere.
    `derived` means that the file was made from others.
    """
    if MARK not in data:
        return {}
    import c2pa

    try:
        with c2pa.Context.from_dict(OFFLINE) as context, c2pa.Reader(io.BytesIO(data), context=context) as reader:
            return _summary(json.loads(reader.json()))
    except c2pa.C2paError.ManifestNotFound:
        return {}
    except Exception:  # the library's errors, and assertions of any shape
        return {"state": "unreadable"}


def _summary(store: dict[str, Any]) -> dict[str, Any]:
    active = store["manifests"][store["active_manifest"]]
    signature = active.get("signature_info", {})
    generators = active.get("claim_generator_info") or [{"name": active.get("claim_generator")}]
    return {
        "state": "valid" if store.get("validation_state") in ("Valid", "Trusted") else "invalid",
        "signer": signature.get("issuer"),
        "signed": signature.get("time"),
        "generator": generators[0].get("name"),
        "derived": bool(active.get("ingredients")),
        "own_types": list(_own_types(active))[::-1],
        "all_types": list(_declared(store)),
    }


def _own_types(manifest: dict[str, Any]) -> Iterator[Any]:
    """An action takes what it does not say from the template of its name, or else from the one named "*"."""
    for assertion in manifest.get("assertions", []):
        if assertion["label"].startswith("c2pa.actions"):
            templates = {template.get("action"): template for template in assertion["data"].get("templates") or []}
            for action in assertion["data"].get("actions", []):
                yield (templates.get("*", {}) | templates.get(action.get("action"), {}) | action).get(
                    "digitalSourceType"
                )


def _declared(node: Any) -> Iterator[Any]:
    """Actions, templates, related actions, ingredients and metadata assertions can each hold one."""
    if isinstance(node, list):
        for item in node:
            yield from _declared(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            yield from [value] if key.lower().endswith("digitalsourcetype") else _declared(value)
