from django.conf import settings

from newsroom.management.commands import web
from newsroom.operations import supervisor
from ranking.vision import weights


class Command(web.Command):
    help = "Run the site, the workers and the listener on this machine, and print a link to sign in."

    def other_processes(self) -> supervisor.Commands:
        weights.prepare()
        return {**supervisor.workers(settings.JOBS), **supervisor.listener()}
