"""Is this a photograph, or a meme, advert, screenshot, graphic or collage?"""

from dataclasses import dataclass

import numpy as np

from ranking.learning import scaling
from ranking.learning.linear import Linear
from ranking.vision.schema import FEATURES

KINDS = ("captioned", "advert", "screenshot", "graphic", "collage")
# A picture is set aside above this probability. Training shifts the odds so that few real photographs are.
THRESHOLD = 0.5
# Legible words raise the log-odds by this much. It is little because the embedding already sees nearly every caption
# that Tesseract can read, and what is left is as often a placard.
CAPTION_EVIDENCE = 0.3
CAPTION_WORDS = 3


@dataclass(frozen=True, eq=False)
class SpamFilter:
    synthetic: Linear  # the paper's L1 logistic regression, on the measures
    # On the embedding and the evidence. The first column sets all spam against photographs, and the others one
    # kind each: a collage and a logo differ from a photograph in ways that one direction cannot hold.
    detectors: Linear
    kinds: Linear  # on the same, telling the KINDS from each other

    def log_odds(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        captioned = features[:, FEATURES.index("caption_words")] >= CAPTION_WORDS
        return self._unread(features, embeddings) + CAPTION_EVIDENCE * captioned

    def worth_reading(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        """Whether a caption, if OCR found one, would change the verdict."""
        log_odds = self._unread(features, embeddings)
        return (log_odds > -CAPTION_EVIDENCE) & (log_odds <= 0)

    def likeliest_kinds(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        return np.array(KINDS)[self.kinds(embeddings, evidence(features, self.synthetic)).argmax(axis=1)]

    def _unread(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        found = self.detectors(embeddings, evidence(features, self.synthetic))
        return (found[:, 0] + np.logaddexp.reduce(found[:, 1:], axis=1)) / 2


def evidence(features: np.ndarray, synthetic: Linear) -> np.ndarray:
    """The measures, and the log-odds that the paper's classifier gives them."""
    values = scaling.of(features)
    return np.column_stack([values, synthetic(values)])
