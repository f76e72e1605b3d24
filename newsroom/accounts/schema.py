"""The OpenAPI schema."""

from typing import Any

from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2
from drf_spectacular.views import SpectacularAPIView

from newsroom.accounts.permissions import IsAnnotator

ERRORS = {
    "400": "The request is refused. The body gives `detail`, or the problems of each field.",
    "401": "The token is missing, unknown or revoked.",
    "403": "The user's role does not allow it.",
    "404": "There is no such thing.",
    "409": "The picture has changed since the `seen` that was sent. `detail` says how.",
    "415": "The body is of a type that the operation does not take.",
}


class Schema(SpectacularAPIView):
    permission_classes = [IsAnnotator]
    renderer_classes = [OpenApiJsonRenderer2, OpenApiJsonRenderer]


def add_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Any operation can end in these, so no view has to list them."""
    body = {"application/json": {"schema": {"type": "object", "properties": {"detail": {"type": "string"}}}}}
    result["components"]["responses"] = {code: {"description": text, "content": body} for code, text in ERRORS.items()}
    for operations in result["paths"].values():
        for operation in operations.values():
            for code in ERRORS:
                operation["responses"].setdefault(code, {"$ref": f"#/components/responses/{code}"})
    return result
