"""What the home holds. One story, the storm, has all the posts, the viral picture, the large stack and the campaign."""

import csv
import io
import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

STORM, DESK, READERS, LARGE, CHANNEL, ARCHIVE = "Storm", "Harbour", "Readers", "Large files", "Channel", "Archive"
JPEG, TIFF = "heavy.jpg", "wide.tif"
ADVERT = "giveaway"
# The storm's pictures are numbered: first the viral one, then the copies in the large stack, then the rest.
VIRAL, STACKED = 0, 1
START = datetime(2024, 5, 1, tzinfo=UTC)


def address(number: int) -> str:
    """Of a picture that the storm has already, so it is never fetched."""
    return f"https://pictures.invalid/{number}.jpg"


@dataclass(frozen=True)
class Plan:
    scale: float

    def __call__(self, size: int) -> int:
        return max(1, round(size * self.scale))

    @property
    def copies(self) -> int:
        return self(2000)

    @property
    def pictures(self) -> int:
        """The storm's, in 20,000 stacks."""
        return self(20_000) + self.copies - 1

    @property
    def adverts(self) -> range:
        """The pictures whose every post has the word that gets excluded."""
        return range(STACKED + self.copies, self.pictures, 50)

    def post_file(self, every: int = 1, growth: int = 0) -> bytes:
        """The storm's posts in the order of time, with `growth` added to each one's counts."""
        chance = random.Random(0)
        numbers = [VIRAL] * self(30_000) + list(range(STACKED, self.pictures))
        numbers += chance.choices(range(STACKED + self.copies, self.pictures), k=self(200_000) - len(numbers))
        chance.shuffle(numbers)
        # Words are as unevenly common as in any language.
        texts = [" ".join(f"w{int(30_000 ** chance.random())}" for _ in range(14)) for _ in range(20_011)]
        out, adverts = io.StringIO(), self.adverts
        writer = csv.writer(out)
        writer.writerow(["id", "created_at", "author", "text", "images", "reposts", "followers"])
        for post, number in list(enumerate(numbers))[::every]:
            word = ADVERT if number in adverts else "tonight"
            text = f"Storm {word} {texts[post % len(texts)]}{' #storm' * (post % 3)}"
            when = (START + timedelta(seconds=post)).isoformat()
            counts = post % 17 + growth, post * 31 % 5000 + growth
            writer.writerow([post + 1, when, f"poster-{post % 60_013}", text, address(number), *counts])
        return out.getvalue().encode()
