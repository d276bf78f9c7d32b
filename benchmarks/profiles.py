"""How much a run of the suite does."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Profile:
    """The limits of one run.

    Attributes:
        days: The length of the generated records; `years` has ten times as many.
        origins: From how many every forecaster is scored beside its peers.
        saits_epochs: The most that SAITS trains for, if it does not stop early.
        settings: For the methods that need an extra, by the extra's name.
    """

    days: int
    origins: int
    saits_epochs: int
    settings: Mapping[str, Mapping[str, object]] = field(default_factory=dict)


PROFILES = {
    # Fits in about twenty minutes on two cores: each case runs on its `default` inputs only.
    "default": Profile(365, origins=36, saits_epochs=40, settings={"chronos": {"origins": 10}}),
    # Every case on every input that it takes, with nothing cut short. Takes hours.
    "full": Profile(365, origins=120, saits_epochs=300),
    # Every case once, on next to nothing, to see that it runs.
    "tiny": Profile(
        70,
        origins=2,
        saits_epochs=1,
        settings={
            "deep": {"epochs": 1, "batches": 1, "width": 4},
            "chronos": {"origins": 10, "context": "2D"},
        },
    ),
}
