"""What SigLIP 2 knows without being trained: the phrases that give the labels, and that the heads start from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ranking.labels import Labeller
from ranking.sensitive import Sensitive

VOCABULARY = Path(__file__).with_name("vocabulary.txt")
NEWS = (
    *("an associated press news photo", "afp photo", "reuters getty images editorial photo"),
    *("professional photojournalism photograph", "an award winning documentary photograph"),
    *("a pulitzer prize winning news photograph", "world press photo of the year", "a national geographic photograph"),
    *("a newspaper front page photograph", "a press photo of a breaking news event"),
    *("a professional sports action photograph", "a candid documentary photo of people, photojournalism"),
    *("a dramatic news photograph of a disaster", "a photo of a politician speaking at a press conference"),
)
SNAPSHOTS = (
    *("a selfie", "a mirror selfie", "an amateur phone snapshot", "a blurry low quality photo"),
    *("an instagram photo of my friends", "a photo of my food", "a photo of my pet", "a product for sale on ebay"),
    *("friends posing for the camera at a party", "a grainy dark phone photo", "a bad photo posted on twitter"),
)
SPAM = (
    *("a meme with text", "a funny meme", "a quote written over a picture", "an inspirational quote"),
    *("a photo with a caption written on it", "a snapchat with a text caption"),
    *("an advertisement poster", "an event flyer", "a promotional banner with text and a logo", "a movie poster"),
    *("an album cover", "a magazine cover", "a book cover", "a product photo on a white background"),
    *("a screenshot", "a screenshot of a phone app", "a screenshot of a website", "a screenshot of a tweet"),
    *("a screenshot of text messages", "a video game screenshot", "a screenshot of a tv broadcast"),
    *("a cartoon or graphic", "a logo", "a digital illustration", "an anime drawing", "a chart or infographic"),
    *("clip art", "a map", "a 3d render", "a page of text"),
    *("a collage of several photos", "two photos side by side", "a grid of four photos", "a photo montage"),
    "before and after pictures",
)
# What sets a staff photographer's work apart from other good pictures.
DOCUMENTARY = (
    *("a candid documentary photo of people, photojournalism", "documentary photography"),
    *("a candid moment captured by a photojournalist", "reportage photography, natural light, storytelling"),
    *("an intimate emotional documentary photograph", "an environmental portrait by a photojournalist"),
)
POSTED = (
    *("a stock photo", "a photo posted on twitter", "an instagram photo with a filter", "a fan's photo of a pop star"),
    *("a phone photo of an event", "an amateur phone snapshot", "an instagram photo of my friends"),
)
DISTRESSING = (
    *(
        "a photo of a dead body",
        "a corpse lying on the ground",
        "dead bodies after an attack",
        "a drowned victim's body",
    ),
    *("a body covered with a sheet", "bodies in body bags", "a dead child", "a burnt human body"),
    *("a badly injured person covered in blood", "a bleeding open wound", "a wounded victim carried on a stretcher"),
    *("a pool of blood on the ground", "graphic gore", "a bloodied face", "a severed limb", "a mutilated dead animal"),
    *("a photo of a naked person", "a nude woman with bare breasts", "a naked man", "explicit pornography"),
)
HARMLESS = (
    *("a person sleeping on the street", "a person lying on a bed", "a person lying on the grass", "people on a beach"),
    *("a shirtless man", "a woman in a bikini", "an athlete lying on the pitch", "a halloween costume", "a meat dish"),
    *("a classical statue", "a patient talking to a doctor", "a sleeping dog", "face paint", "storm damage and debris"),
)
FALSE_ALARMS = 0.01
# Turns cosines into logits.
SHARPENING = 100
# Some phrases lie near every picture. This share of each label's mean logit is taken off.
LEVELLING = 0.6

Read = Callable[[Sequence[str]], np.ndarray]


@dataclass(frozen=True, eq=False)
class Prompts:
    """Directions among the deep embeddings, a column each."""

    newsward: np.ndarray
    documentary: np.ndarray
    sorts: np.ndarray  # of picture, good and bad

    @classmethod
    def of(cls, read: Read) -> "Prompts":
        def towards(these: Sequence[str], those: Sequence[str]) -> np.ndarray:
            return (read(these).mean(axis=0) - read(those).mean(axis=0))[:, None]

        return cls(towards(NEWS, SNAPSHOTS + SPAM), towards(DOCUMENTARY, POSTED), read(NEWS + SNAPSHOTS + SPAM).T)


def labeller(read: Read, embeddings: np.ndarray) -> Labeller:
    """`embeddings` are those of pictures of all sorts."""
    phrases = vocabulary()
    weights = SHARPENING * read(list(phrases.values())).T
    return Labeller(np.array(list(phrases)), weights, -LEVELLING * embeddings.mean(axis=0, dtype=np.float32) @ weights)


def sensitive(read: Read, ordinary: np.ndarray) -> Sensitive:
    """`ordinary` has the embeddings of pictures that should seldom be blurred."""
    distressing, harmless = ((SHARPENING * read(phrases).T).astype(np.float16) for phrases in (DISTRESSING, HARMLESS))
    margins = Sensitive(distressing, harmless, np.array(0)).margins(ordinary)
    return Sensitive(distressing, harmless, np.array(np.quantile(margins, 1 - FALSE_ALARMS)))


def samples() -> list[str]:
    """Phrases of all lengths, by which the text tower's ranges are measured."""
    return [*list(vocabulary().values())[::8], *NEWS, *SPAM[::4], *(", ".join(DOCUMENTARY[:n]) for n in range(2, 7))]


def vocabulary() -> dict[str, str]:
    """Each label, and the phrase that describes it."""
    lines = (line.partition(": ") for line in VOCABULARY.read_text("utf-8").splitlines() if not line.startswith("#"))
    return {label: phrase or f"a photo of a {label}" for label, _, phrase in lines}
