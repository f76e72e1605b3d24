from typing import Any

from rest_framework.metadata import SimpleMetadata


class Description(SimpleMetadata):
    """The answer to OPTIONS. What a route takes is left to the schema, since it is seldom what the route gives."""

    def determine_actions(self, request: Any, view: Any) -> dict[str, Any]:
        return {}
