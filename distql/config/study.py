"""The keys that make a config a study."""

from distql.config.base import Count, Settings


class StudySettings(Settings):
    trials: Count | None = None
    """How many seeds each variant runs, counting up from `seed`."""

    @property
    def is_study(self) -> bool:
        return self.trials is not None
