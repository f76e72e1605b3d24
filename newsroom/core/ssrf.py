"""Connections that reach only the public internet, and only until a deadline.

The address is checked as the socket is opened, so no name can resolve one way for a check and another for the fetch.
"""

import ipaddress
import os
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any

import certifi
import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from ranking.errors import Refusal

CONNECT_SECONDS = 5  # for each of a host's addresses, so that a dead one leaves time for the next

GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")
NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Special ranges that some Python releases call global, and Azure's platform address.
NOT_PUBLIC = [ipaddress.ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "3fff::/20")]

deadline: ContextVar[float] = ContextVar("deadline")
_lock = threading.Lock()


def is_public(address: str) -> bool:
    """Whether this is a global unicast address, judging an IPv4 address inside an IPv6 one as itself."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        ip = ipaddress.IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour or ip
    if ip.version == 6 and ip not in GLOBAL_IPV6:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in NOT_PUBLIC)


def _plain(host: str) -> str:
    return host.strip().strip("[]").rstrip(".").lower()


def resolve(host: str, port: int) -> list[tuple[socket.AddressFamily, Any]]:
    return [(family, address) for family, *_, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def permitted_addresses(host: str, port: int) -> list[tuple[socket.AddressFamily, Any]]:
    found = resolve(host, port)
    if _plain(host) in map(_plain, os.environ.get("PHOTODESK_FETCH_ALLOW", "").split(",")):
        return found
    public = [(family, address) for family, address in found if is_public(address[0])]
    if not public:
        raise Refusal(f"{host} is blocked: it is not a public address, and PHOTODESK_FETCH_ALLOW does not list it.")
    return public


def connect(
    host: str, port: int, seconds: Callable[[], float], kind: type[socket.socket] = socket.socket
) -> socket.socket:
    """To the first permitted address that answers. `seconds` gives the timeout, each time that one is set."""
    for family, address in permitted_addresses(host, port):
        sock = None
        try:
            sock = kind(family, socket.SOCK_STREAM)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.settimeout(min(CONNECT_SECONDS, seconds()))
            sock.connect(address)
            sock.settimeout(seconds())
            return sock
        except OSError as error:
            failure = error
            if sock:
                sock.close()
    raise failure


def tls_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def seconds_left() -> float:
    left = deadline.get() - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


class _Socket(socket.socket):
    # A plain timeout starts again at every byte, so a server could drip its headers for ever.
    def recv_into(self, *args: Any, **kwargs: Any) -> int:
        self.settimeout(seconds_left())
        return super().recv_into(*args, **kwargs)


class _TLSSocket(_Socket, ssl.SSLSocket):
    pass


class _Connection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        return connect(self.host, self.port, seconds_left, _Socket)


class _TLSConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _TLSPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _TLSConnection


def pools() -> urllib3.PoolManager:
    """This process's connections. urllib3 reads no proxy from the environment, and keeps no cookies."""
    with _lock:  # or each thread of a first burst would load the certificates, at 50 ms or more
        return _pools()


@cache
def _pools() -> urllib3.PoolManager:
    context = tls_context()
    context.sslsocket_class = _TLSSocket
    manager = urllib3.PoolManager(num_pools=32, maxsize=16, ssl_context=context)
    manager.pool_classes_by_scheme = {"http": _Pool, "https": _TLSPool}
    return manager


# Two processes reading one connection would get each other's replies.
os.register_at_fork(after_in_child=_pools.cache_clear)
