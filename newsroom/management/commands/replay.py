import asyncio
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from newsroom.intake.fetching import download
from newsroom.intake.files import URL, on_disk
from newsroom.sources.files import read_posts
from newsroom.sources.replay import TAG, Replay
from ranking.errors import Refusal


class Command(BaseCommand):
    help = "Play a post file as a live Bluesky stream on this machine, for demonstrations and benchmarks."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--rate", type=float, default=5, metavar="N", help="posts a second (default: 5)")
        parser.add_argument("--port", type=int, default=8765, metavar="N", help="0 for any free one (default: 8765)")

    def handle(self, *args: Any, file: Path, rate: float, port: int, **options: Any) -> None:
        if not rate >= 0.001 or not 0 <= port <= 65535:
            raise Refusal("--rate must be at least 0.001, and --port from 0 to 65535.")
        posts, records = on_disk(file), []
        with posts.open() as stream:
            for record in read_posts(stream, file.name):
                if isinstance(record, Refusal):
                    self.stderr.write(str(record))
                else:
                    records.append(record)

        def read_picture(location: str) -> bytes:
            return download(location) if URL.match(location) else posts.beside(location).read()

        asyncio.run(self.play(Replay(records, read_picture, rate), port))

    async def play(self, replay: Replay, port: int) -> None:
        async with await replay.start(port) as server:
            self.stderr.write(
                f"{len(replay.posts):,} posts will play once Photodesk connects. Start it with these variables, "
                f"and give a story the keyword #{TAG} and a Bluesky source.",
                style_func=str,
            )
            self.stdout.write(" ".join(f"{name}={value}" for name, value in replay.environment.items()))
            self.stdout.flush()
            await server.serve_forever()
