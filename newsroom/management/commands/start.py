from django.conf import settings

from newsroom import processes
from newsroom.management.commands import web
from ranking.vision import weights


class Command(web.Command):
    help = "Run the site, the workers and the listener on this machine, and print a link to sign in."

    def other_processes(self) -> processes.Commands:
        weights.prepare()
        return {**processes.workers(settings.JOBS), **processes.listener()}
