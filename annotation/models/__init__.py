from annotation.models.campaigns import Campaign, Item, Reference, Sampling
from annotation.models.trainings import Training
from annotation.models.votes import Annotator, Answer, Hold, Vote

__all__ = ["Annotator", "Answer", "Campaign", "Hold", "Item", "Reference", "Sampling", "Training", "Vote"]
