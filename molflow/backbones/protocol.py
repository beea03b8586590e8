"""The one thing that MCNF asks of a network."""

from typing import Any, Protocol, runtime_checkable

from molflow.uq.draws import Draws


@runtime_checkable
class Backbone(Protocol):
    """A trained, frozen regressor with dropout."""

    def draw(self, inputs: Any) -> Draws:
        """Draws for each row. They are the same in every call, and do not depend on the other rows."""
        ...
