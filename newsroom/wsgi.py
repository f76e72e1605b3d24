"""The site. Run as a module, it is served on the listening socket whose descriptor is given."""

import socket
import sys

from django.core.wsgi import get_wsgi_application

from newsroom.cli import configure
from newsroom.core import gateway

configure()
application = get_wsgi_application()

if __name__ == "__main__":
    gateway.serve(application, socket.socket(fileno=int(sys.argv[1])))
