from annotation.models.campaigns import Campaign, Item, Reference, Sampling, Team
from annotation.models.imports import Import
from annotation.models.trainings import Training
from annotation.models.votes import Annotator, Answer, Hold, Vote

__all__ = [
    "Annotator",
    "Answer",
    "Campaign",
    "Hold",
    "Import",
    "Item",
    "Reference",
    "Sampling",
    "Team",
    "Training",
    "Vote",
]
