"""One call to Google Cloud Vision."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings

from ranking.errors import Refusal

if TYPE_CHECKING:
    from google.cloud.vision import ImageAnnotatorClient

BATCH = 16  # Google's limit for one call
LABELS = 10
TIMEOUT_SECONDS = 30.0
RESOURCE_EXHAUSTED = 8
OVER_QUOTA = "The Google project's quota is used up for now."


class Fault(Refusal):
    def __init__(self, message: str, may_be_charged: bool = False) -> None:
        super().__init__(message)
        self.may_be_charged = may_be_charged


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
        # Google's own message can quote the key.
        status = int(error.code or 500)
        causes = {
            **dict.fromkeys((400, 401), "Google did not accept the API key."),
            403: "Google refused: check that the Vision API and billing are enabled for the key's project.",
            429: OVER_QUOTA,
        }
        raise Fault(causes.get(status, f"Google answered {status}."), status >= 500 and status != 503) from None
    except (requests.RequestException, ParseError) as error:
        if error.args and isinstance(error.args[0], MaxRetryError):  # no connection was made
            raise Fault("Google could not be reached.") from None
        raise Fault("Google's reply did not come in time, or could not be read.", may_be_charged=True) from None
    return [
        Answer(
            # Labels were once in lower case and are now capitalised.
            [(found.description.casefold(), round(found.score, 3)) for found in response.label_annotations],
            response.error.message,
            response.error.code == RESOURCE_EXHAUSTED,
        )
        for response in reply.responses
    ]


@lru_cache(maxsize=1)
def _client(address: str, key: str) -> "ImageAnnotatorClient":
    from google.auth.api_key import Credentials
    from google.cloud.vision import ImageAnnotatorClient

    # With credentials given, the client looks for none of its own.
    return ImageAnnotatorClient(
        transport="rest", credentials=Credentials(key), client_options={"api_endpoint": address}
    )
