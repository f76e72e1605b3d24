"""Posting JSON: signed as the Standard Webhooks specification says, or plain for a chat."""

import hmac
import json
import time
from base64 import b64decode, b64encode
from typing import Any

from django.utils import timezone

from newsroom.core import fetcher
from newsroom.models.sending import Destination

MAX_REPLY_BYTES = 2**20
JSON = {"Content-Type": "application/json"}


def signing_key(secret: str) -> bytes:
    return b64decode(secret.removeprefix("whsec_"), validate=True) if secret.startswith("whsec_") else secret.encode()


def post_signed(destination: Destination, key: str, event: str, data: dict[str, Any]) -> None:
    """A receiver knows a repeat by its `key`."""
    body = json.dumps({"type": event, "timestamp": timezone.now().isoformat(), "data": data}, default=str).encode()
    now = str(int(time.time()))
    signature = hmac.digest(signing_key(destination.secret), f"{key}.{now}.".encode() + body, "sha256")
    headers = {"webhook-id": key, "webhook-timestamp": now, "webhook-signature": f"v1,{b64encode(signature).decode()}"}
    fetcher.request(destination.address, max_bytes=MAX_REPLY_BYTES, headers=JSON | headers, body=body).check()


def post_to_chat(destination: Destination, text: str) -> None:
    body = json.dumps({"text": text, "unfurl_links": False, "unfurl_media": False}).encode()
    fetcher.request(destination.address, max_bytes=MAX_REPLY_BYTES, headers=JSON, body=body).check()


def as_chat_text(text: str) -> str:
    """Slack reads only these three as markup. Mattermost and its like also call people by "@name"."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return " ".join(escaped.replace("@", "@\u200b").split())
