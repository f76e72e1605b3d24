"""One call to Google Cloud Vision."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings

from newsroom.core.text import clean_text
from ranking.errors import Refusal

if TYPE_CHECKING:
    from google.api_core.exceptions import GoogleAPICallError
    from google.cloud.vision import ImageAnnotatorClient

BATCH = 16  # Google's limit for one call
LABELS = 10
TIMEOUT_SECONDS = 30.0
RESOURCE_EXHAUSTED = 8
OVER_QUOTA = "The Google project's quota is used up for now."


class Fault(Refusal):
    """`rejected` says that the same pictures would fail again."""

    def __init__(self, message: str, may_be_charged: bool = False, rejected: bool = False) -> None:
        super().__init__(message)
        self.may_be_charged, self.rejected = may_be_charged, rejected


@dataclass(frozen=True)
class Answer:
    labels: list[tuple[str, float]]
    error: str
    over_quota: bool


def label(images: list[bytes], key: str) -> list[Answer]:
    """An answer for each image. A bad image has an error of its own, and does not fail the rest."""
    import requests
    from google.api_core.exceptions import GoogleAPICallError
    from google.cloud.vision import Feature
    from google.protobuf.json_format import ParseError
    from urllib3.exceptions import MaxRetryError

    feature = {"type_": Feature.Type.LABEL_DETECTION, "max_results": LABELS}
    asked = [{"image": {"content": image}, "features": [feature]} for image in images]
    try:
        # Left to itself the client would send the batch again for ten minutes.
        reply = _client(settings.VISION_URL, key).batch_annotate_images(
            request={"requests": asked}, retry=None, timeout=TIMEOUT_SECONDS
        )
    except GoogleAPICallError as error:
        raise _fault(error, key) from None
    except (requests.RequestException, ParseError) as error:
        if error.args and isinstance(error.args[0], MaxRetryError):  # no connection was made
            raise Fault("Google could not be reached.") from None
        raise Fault("Google's reply did not come in time, or could not be read.", may_be_charged=True) from None
    return [
        Answer(
            # Labels were once in lower case and are now capitalised.
            [(found.description.casefold(), round(found.score, 3)) for found in response.label_annotations],
            _without(key, response.error.message),
            response.error.code == RESOURCE_EXHAUSTED,
        )
        for response in reply.responses
    ]


def _fault(error: "GoogleAPICallError", key: str) -> Fault:
    status = int(error.code or 500)
    # The client puts the request's address before Google's own words.
    said = re.sub(r"^POST \S+ ", "", error.message)
    if status == 401 or (status == 400 and re.search("API.KEY", f"{said} {error.details}", re.IGNORECASE)):
        return Fault("Google did not accept the API key.")
    if status == 400:
        return Fault(f"Google rejected the request: {_without(key, said)}", rejected="billing" not in said.lower())
    causes = {
        403: "Google refused: check that the Vision API and billing are enabled for the key's project.",
        429: OVER_QUOTA,
    }
    return Fault(causes.get(status, f"Google answered {status}."), status >= 500 and status != 503)


def _without(key: str, message: str) -> str:
    """Google's own message can quote the key."""
    return clean_text(message.replace(key, "[API key]"))[:300]


@lru_cache(maxsize=1)
def _client(address: str, key: str) -> "ImageAnnotatorClient":
    from google.auth.api_key import Credentials
    from google.cloud.vision import ImageAnnotatorClient

    # With credentials given, the client looks for none of its own.
    return ImageAnnotatorClient(
        transport="rest", credentials=Credentials(key), client_options={"api_endpoint": address}
    )
