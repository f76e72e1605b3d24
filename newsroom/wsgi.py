"""The site. Run as a module, it is served on the listening socket whose descriptor is given."""

import socket
import sys
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from newsroom.cli import configure
from newsroom.core import gateway

configure()
application = get_wsgi_application()

if __name__ == "__main__":
    import_module(settings.ROOT_URLCONF)  # or the first visitor would wait for every view to be imported
    gateway.serve(application, socket.socket(fileno=int(sys.argv[1])))
