"""Is this a photograph, or a meme, advert, screenshot, graphic or collage?"""

from dataclasses import dataclass

import numpy as np

from ranking.learning import measures
from ranking.learning.linear import Linear
from ranking.vision.schema import FEATURES

KINDS = ("captioned", "advert", "screenshot", "graphic", "collage")
# A picture is set aside above this probability. Training shifts the odds so that few real photographs are.
CUT_OFF = 0.5
# Legible words raise the log-odds by this much: enough to settle a doubt, too little to lose a placard.
CAPTION_EVIDENCE = 1.0
CAPTION_WORDS = 3


@dataclass(frozen=True, eq=False)
class SpamFilter:
    synthetic: Linear  # the paper's L1 logistic regression, on the measures
    verdict: Linear  # on the embedding, the measures and the paper's log-odds
    kinds: Linear  # on the same, with a column for each of KINDS

    def log_odds(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        captioned = features[:, FEATURES.index("caption_words")] >= CAPTION_WORDS
        return self.verdict(embeddings, self.evidence(features)) + CAPTION_EVIDENCE * captioned

    def worth_reading(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        """Whether a caption, if OCR found one, would change the verdict."""
        log_odds = self.verdict(embeddings, self.evidence(features))
        return (log_odds > -CAPTION_EVIDENCE) & (log_odds <= 0)

    def likeliest_kinds(self, features: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        return np.array(KINDS)[self.kinds(embeddings, self.evidence(features)).argmax(axis=1)]

    def evidence(self, features: np.ndarray) -> np.ndarray:
        values = measures.of(features)
        return np.column_stack([values, self.synthetic(values)])
