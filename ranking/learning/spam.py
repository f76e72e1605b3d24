"""Is this a photograph, or a meme, advert, screenshot, graphic or collage?"""

from dataclasses import dataclass

import numpy as np

from ranking.learning import scaling
from ranking.learning.linear import Linear
from ranking.vision.schema import FEATURES

NAMED_KINDS = ("captioned", "advert", "screenshot", "graphic", "collage")
UNNAMED = "not_photo"
KINDS = (*NAMED_KINDS, UNNAMED)
# A kind is named only when it has this probability, against both the other kinds and a photograph.
MIN_KIND_PROBABILITY = 0.7
# A picture is set aside above this probability. Training shifts the odds so that few real photographs are.
THRESHOLD = 0.5
# Above this the quick analysis is all but never wrong.
PLAIN_THRESHOLD = 0.98
# Legible words raise the log-odds by this much. It is little because the embedding already sees nearly every caption
# that Tesseract can read, and what is left is as often a placard.
CAPTION_EVIDENCE = 0.3
CAPTION_WORDS = 3


@dataclass(frozen=True, eq=False)
class SpamFilter:
    synthetic: Linear  # the paper's L1 logistic regression, on the measures
    # On the embedding and the evidence. The first column sets all spam against photographs, and the others one
    # kind each: a collage and a logo differ from a photograph in ways that one direction cannot hold. In the deep
    # embedding it can, and there is only the first column.
    detectors: Linear
    kinds: Linear  # on the same, telling the NAMED_KINDS from each other

    def log_odds(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        captioned = features[:, FEATURES.index("caption_words")] >= CAPTION_WORDS
        return self._unread(features, embeddings) + CAPTION_EVIDENCE * captioned

    def worth_reading(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        """Whether a caption, if OCR found one, would change the verdict."""
        log_odds = self._unread(features, embeddings)
        return (log_odds > -CAPTION_EVIDENCE) & (log_odds <= 0)

    def name(self, features: np.ndarray, embeddings: np.ndarray, spam: np.ndarray) -> np.ndarray:
        """One of KINDS where the probability of `spam` sets the picture aside, and elsewhere empty."""
        names, aside = np.full(len(spam), "", object), spam > THRESHOLD
        odds = self.kinds(embeddings[aside], evidence(features[aside], self.synthetic))
        sure = spam[aside] * np.exp(odds.max(axis=1) - np.logaddexp.reduce(odds, axis=1)) >= MIN_KIND_PROBABILITY
        names[aside] = np.where(sure, np.array(NAMED_KINDS)[odds.argmax(axis=1)], UNNAMED)
        return names

    def _unread(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        found = self.detectors(embeddings, evidence(features, self.synthetic))
        if found.shape[1] == 1:
            return found[:, 0]
        return (found[:, 0] + np.logaddexp.reduce(found[:, 1:], axis=1)) / 2


def evidence(features: np.ndarray, synthetic: Linear) -> np.ndarray:
    """The measures, and the log-odds that the paper's classifier gives them."""
    values = scaling.of(features)
    return np.column_stack([values, synthetic(values)])
