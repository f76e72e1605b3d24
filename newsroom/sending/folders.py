"""Folders that a picture system watches: on this machine, or over SFTP or FTPS."""

import ftplib
import io
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

from newsroom.core import ssrf
from newsroom.core.fetcher import TransientError, describe_failure
from newsroom.models.sending import Destination, DestinationKind
from ranking.errors import Refusal

SILENCE_SECONDS = 30

# It logs a traceback for every connection that fails.
logging.getLogger("paramiko").setLevel(logging.CRITICAL)


class Folder(Protocol):
    def put(self, name: str, data: bytes) -> None: ...
    def size(self, name: str) -> int | None:
        """None only if the folder says that there is no such file."""

    def rename(self, old: str, new: str) -> None: ...
    def remove(self, name: str) -> None: ...


class Local:
    def __init__(self, path: Path) -> None:
        self.path = path

    def put(self, name: str, data: bytes) -> None:
        with (self.path / name).open("wb") as out:
            out.write(data)
            out.flush()
            os.fsync(out.fileno())

    def size(self, name: str) -> int | None:
        return (self.path / name).stat().st_size if (self.path / name).exists() else None

    def rename(self, old: str, new: str) -> None:
        (self.path / old).rename(self.path / new)

    def remove(self, name: str) -> None:
        (self.path / name).unlink()


class Sftp:
    def __init__(self, client: Any) -> None:
        self.client, self.rename, self.remove = client, client.rename, client.remove

    def put(self, name: str, data: bytes) -> None:
        self.client.putfo(io.BytesIO(data), name, confirm=False)

    def size(self, name: str) -> int | None:
        try:
            return self.client.stat(name).st_size
        except FileNotFoundError:
            return None


class Ftps(ftplib.FTP_TLS):
    def put(self, name: str, data: bytes) -> None:
        self.storbinary(f"STOR {name}", io.BytesIO(data), blocksize=2**16)

    def size(self, filename: str) -> int | None:
        try:
            return super().size(filename)
        except ftplib.error_perm as error:
            if str(error).startswith("550"):
                return None
            raise

    def remove(self, name: str) -> None:
        self.delete(name)

    def ntransfercmd(self, cmd: str, rest: int | str | None = None) -> tuple[socket.socket, int | None]:
        # vsftpd and FileZilla refuse data that does not resume the TLS session, which ftplib would not.
        connection, size = ftplib.FTP.ntransfercmd(self, cmd, rest)
        session = getattr(self.sock, "session", None)
        return self.context.wrap_socket(connection, server_hostname=self.host, session=session), size


@contextmanager
def opened(destination: Destination) -> Iterator[Any]:
    """A Folder. Whatever fails inside is raised as a Refusal, or as a TransientError where a later try may work."""
    opener = {DestinationKind.FOLDER: _local, DestinationKind.SFTP: _sftp, DestinationKind.FTPS: _ftps}
    with opener[DestinationKind(destination.kind)](destination) as folder:
        yield folder


@contextmanager
def _local(destination: Destination) -> Iterator[Local]:
    path = Path(destination.folder)
    try:
        # It is never made here: a share that is not mounted would leave the pictures where nobody looks.
        if not path.is_dir():
            raise TransientError(f"There is no folder {path}.")
        yield Local(path)
    except OSError as error:
        raise TransientError(f"The folder {path} cannot be written to: {error.strerror}.") from None


@contextmanager
def _sftp(destination: Destination) -> Iterator[Sftp]:
    import paramiko

    host, port = _server(destination, 22)
    try:
        with paramiko.Transport(ssrf.connect(host, port, lambda: SILENCE_SECONDS)) as transport:
            transport.start_client(timeout=SILENCE_SECONDS)
            _check_host_key(destination, transport.get_remote_server_key().fingerprint)
            if key := private_key(destination.secret):
                transport.auth_publickey(destination.username, key)
            else:
                transport.auth_password(destination.username, destination.secret)
            channel = transport.open_session(timeout=SILENCE_SECONDS)
            channel.settimeout(SILENCE_SECONDS)
            channel.invoke_subsystem("sftp")
            client = paramiko.SFTPClient(channel)
            client.chdir(destination.folder or ".")
            yield Sftp(client)
    except paramiko.AuthenticationException:
        raise Refusal(f"{host} refused the user name, or its password or key.") from None
    except FileNotFoundError:
        raise Refusal(f"{host} has no folder {destination.folder}.") from None
    except PermissionError:
        raise Refusal(f"{host} does not let {destination.username} write and rename files there.") from None
    except (paramiko.SSHException, paramiko.SFTPError, OSError, EOFError, UnicodeError) as error:
        raise describe_failure(error, host) from None


def private_key(secret: str) -> Any:
    """None if the secret is a password."""
    import paramiko

    if not secret.lstrip().startswith("-----BEGIN"):
        return None
    for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
        try:
            return kind.from_private_key(io.StringIO(secret.strip()))
        except (paramiko.SSHException, ValueError, IndexError):
            continue
    raise Refusal("The private key cannot be read. Give an Ed25519, ECDSA or RSA key that has no passphrase.")


def _check_host_key(destination: Destination, found: str) -> None:
    """Before any secret is sent."""
    if not destination.host_key:
        Destination.objects.filter(pk=destination.pk, host_key="").update(host_key=found)
    elif found != destination.host_key:
        raise Refusal(f"The server's key is {found}, which is not the one on record. An admin must check it.")


@contextmanager
def _ftps(destination: Destination) -> Iterator[Ftps]:
    host, port = _server(destination, 21)
    try:
        # Data goes to the address of this connection, since ftplib ignores the one that a server names.
        with closing(Ftps(context=ssrf.tls_context(), timeout=SILENCE_SECONDS)) as ftp:
            ftp.sock = ssrf.connect(host, port, lambda: SILENCE_SECONDS)
            ftp.host, ftp.af, ftp.file = host, ftp.sock.family, ftp.sock.makefile("r", encoding=ftp.encoding)
            ftp.getresp()
            ftp.login(destination.username, destination.secret)
            ftp.prot_p()
            ftp.voidcmd("TYPE I")
            if destination.folder:
                ftp.cwd(destination.folder)
            yield ftp
    except ftplib.Error as error:
        kind = Refusal if isinstance(error, ftplib.error_perm) else TransientError
        raise kind(f"{host} answered “{' '.join(str(error).split())[:200]}”") from None
    except (OSError, EOFError, ValueError) as error:
        raise describe_failure(error, host) from None


def _server(destination: Destination, usual_port: int) -> tuple[str, int]:
    parts = urlsplit(destination.address)
    return parts.hostname or "", parts.port or usual_port
