"""The module behind each kind of source, and the credentials that it is given."""

from newsroom.models.services import Services
from newsroom.models.sources import Kind
from newsroom.sources import bluesky, bluesky_search, feed, mastodon, x
from newsroom.sources.service import Access, Network, Polled

POLLED: dict[str, Polled] = {Kind.BLUESKY_SEARCH: bluesky_search, Kind.MASTODON: mastodon, Kind.X: x, Kind.FEED: feed}
CLIENTS: dict[str, Network] = {Kind.BLUESKY: bluesky, Kind.X: x, Kind.MASTODON: mastodon}


def access_to(kind: str, own_token: str = "") -> Access:
    """The desk's account on Bluesky or X. Elsewhere each source has a token of its own, or none."""
    if kind in (Kind.BLUESKY, Kind.BLUESKY_SEARCH):
        services = Services.current()
        return Access(services.bluesky_handle, services.bluesky_password) if services.bluesky_handle else Access()
    return Access(token=Services.current().x_token if kind == Kind.X else own_token)
