"""The former name of `Evidence`, until the pages have moved."""

from typing import Any

from .constraint import Evidence
from .states import gather


class Problem(Evidence):
    """See `Evidence`."""

    @classmethod
    def checked(cls, *arguments: Any, **options: Any) -> Any:
        """See `gather`."""
        evidence = gather(*arguments, **options)
        return cls(evidence.space, evidence.constraints)

    requirements = property(lambda self: self.constraints)
    genes = property(lambda self: self.space.genes)
    wide = property(lambda self: self.large)
    mendable = property(lambda self: len(self.space.moving) > 24 and self.checker().scales)

    def needs_landscape(self, _: Any) -> bool:
        """See `Evidence.quick`."""
        return not self.quick
