"""What a proxy says about a visitor. Anyone can send its headers, so only those of a named proxy count."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.utils.deprecation import MiddlewareMixin


class ProxyMiddleware(MiddlewareMixin):
    """It comes first, so that everything after it can believe REMOTE_ADDR and `is_secure`."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        peer = _plain(request.META.get("REMOTE_ADDR", ""))
        if peer and any(ip_address(peer) in network for network in settings.PROXIES):
            # The proxy wrote the last address, and the visitor any others.
            peer = _plain(request.META.get("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2]) or peer
        elif settings.SECURE_PROXY_SSL_HEADER and "HTTP_X_FORWARDED_PROTO" in request.META:
            # Merely ignoring the header would redirect the proxy's visitors to HTTPS for ever.
            return HttpResponseBadRequest(f"If {peer} is this site's proxy, add it to PHOTODESK_PROXY.", "text/plain")
        request.META["REMOTE_ADDR"] = peer
        return None


def _plain(text: str) -> str:
    """An address as it is usually written, or "" if it is none."""
    try:
        address = ip_address(text.strip())
    except ValueError:
        return ""
    return str(getattr(address, "ipv4_mapped", None) or address)
