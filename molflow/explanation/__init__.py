"""Why a model predicts what it does for a molecule."""

from molflow.explanation.cards import Explanation, explain

__all__ = ["Explanation", "explain"]
