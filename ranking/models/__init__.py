from ranking import lookups  # noqa: F401  Importing them registers them.
from ranking.models.deep import DeepAnalysis
from ranking.models.jobs import Job, Priority, State
from ranking.models.pictures import Analysis, Picture
from ranking.models.stacks import Separation, Sketch, Stack
from ranking.models.versions import ModelVersion

__all__ = [
    "Analysis",
    "DeepAnalysis",
    "Job",
    "ModelVersion",
    "Picture",
    "Priority",
    "Separation",
    "Sketch",
    "Stack",
    "State",
]
