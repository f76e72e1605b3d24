from typing import Any

from newsroom.listening import listener
from newsroom.management.base import HomeCommand


class Command(HomeCommand):
    help = "Run the listener alone: it reads the stories' sources, and hands their pictures to the workers."

    def handle(self, *args: Any, **options: Any) -> None:
        listener.run()
