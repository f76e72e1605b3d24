"""What an admin does to destinations. Pages and the API both call these."""

import re
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.utils import timezone

from newsroom.core import fetcher
from newsroom.core.crew import aside
from newsroom.models.sending import Destination
from newsroom.models.sending import DestinationKind as Kind
from newsroom.sending import folders, webhooks
from ranking.errors import Refusal

MIN_SECRET = 16
FINGERPRINT = re.compile(r"SHA256:[\w+/]{43}")
# Those that each kind needs or takes, beside a name.
FIELDS = {
    Kind.FOLDER: ["folder"],
    Kind.SFTP: ["address", "folder", "username", "secret", "host_key"],
    Kind.FTPS: ["address", "folder", "username", "secret"],
    Kind.WEBHOOK: ["address", "secret"],
    Kind.CHAT: ["address"],
}


def save(destination: Destination, values: Mapping[str, Any], site: str) -> Destination:
    """An address or a secret that is left empty stays as it is."""
    before, kind = urlsplit(destination.address).netloc, Kind(destination.kind)
    pinned, where = destination.host_key, destination.where
    for name in ("name", *FIELDS[kind]):
        if name in values and (values[name] or name not in ("address", "secret")):
            setattr(destination, name, values[name])
    if not all(getattr(destination, name).isprintable() for name in ("name", "address", "folder", "username")):
        raise Refusal("A name, address or folder cannot hold a line break.")
    CHECKS[kind](destination)
    if before and before != urlsplit(destination.address).netloc:
        # The stored secret and fingerprint were meant for the other server.
        if "secret" in FIELDS[kind] and not values.get("secret"):
            raise Refusal("That is another server, so enter the password or key again.")
        destination.host_key = "" if destination.host_key == pinned else destination.host_key
    destination.site, destination.error, destination.due_at = site, "", timezone.now()
    destination.save()
    if destination.where != where:
        destination.sends.filter(sent_at=None).update(staged=False)
    return destination


def check(destination: Destination) -> None:
    """Do all that sending does, with no picture. Raises a Refusal with the cause."""
    try:
        _try(destination)
    except Refusal as refusal:
        Destination.objects.filter(pk=destination.pk).update(error=str(refusal))
        raise
    Destination.objects.filter(pk=destination.pk).update(error="", due_at=timezone.now())


def must_be_whole(destination: Destination) -> None:
    if destination.lost:
        raise Refusal(f"An admin must enter the secrets of {destination} again. This site does not have their key.")


@aside()
def _try(destination: Destination) -> None:
    must_be_whole(destination)
    key = uuid.uuid4().hex
    if destination.kind == Kind.CHAT:
        webhooks.post_to_chat(destination, "Photodesk will post its alerts here.")
    elif destination.kind == Kind.WEBHOOK:
        webhooks.post_signed(destination, key, "test", {})
    else:
        with folders.opened(destination) as folder:
            folder.put(f".{key}.part", b"test")
            folder.size(f".{key}.part")
            folder.rename(f".{key}.part", f".{key}.test")
            folder.remove(f".{key}.test")


def _folder(destination: Destination) -> None:
    path = Path(destination.folder)
    if not path.is_absolute():
        raise Refusal("Give the folder's whole path, such as /mnt/pictures/in.")
    if path.resolve().is_relative_to(settings.HOME):
        raise Refusal("That folder is Photodesk's own. Choose one outside it.")


def _server(destination: Destination) -> None:
    """Takes "host", "host:port" or a whole URL."""
    typed = destination.address
    try:
        parts = urlsplit(typed if "://" in typed else f"{destination.kind}://{typed}")
        port = parts.port
    except ValueError:
        raise Refusal("Give the server as a name, or as name:port.") from None
    if not parts.hostname or " " in parts.netloc or parts.scheme not in (destination.kind, "ftpes"):
        raise Refusal(f"Give the {destination.get_kind_display()} server's name. Unencrypted FTP is not offered.")
    if destination.kind == Kind.FTPS and port == 990:
        raise Refusal("Port 990 is implicit FTPS. Use the server's port for explicit FTPS, which is usually 21.")
    destination.address = f"{destination.kind}://{parts.netloc.rpartition('@')[2]}"
    destination.folder = destination.folder or unquote(parts.path)
    destination.username = destination.username or unquote(parts.username or "")
    destination.secret = destination.secret or unquote(parts.password or "")
    if not (destination.username and destination.secret):
        raise Refusal("Give the user name and its password" + (" or key." if destination.kind == Kind.SFTP else "."))
    if destination.host_key:
        if not (found := FINGERPRINT.search(destination.host_key)):
            raise Refusal("Give the fingerprint as ssh-keygen -l prints it, beginning with SHA256:")
        destination.host_key = found[0]
    if destination.kind == Kind.SFTP:
        folders.private_key(destination.secret)


def _url(destination: Destination) -> None:
    destination.address = fetcher.parse(destination.address).url
    if destination.kind == Kind.WEBHOOK:
        try:
            key = webhooks.signing_key(destination.secret)
        except ValueError:
            raise Refusal('A secret that begins with "whsec_" must go on in Base64.') from None
        if len(key) < MIN_SECRET:
            raise Refusal(f"Give a signing secret of at least {MIN_SECRET} characters.")


CHECKS = {Kind.FOLDER: _folder, Kind.SFTP: _server, Kind.FTPS: _server, Kind.WEBHOOK: _url, Kind.CHAT: _url}
