"""scikit-learn's conventions for a model's options, without the second that it takes to load."""

from inspect import signature
from typing import Any, Self

from airmend.core.errors import choose


class Estimator:
    """A model whose constructor only stores its keywords, so that `sklearn.clone` can copy it.

    >>> class Mean(Estimator):
    ...     def __init__(self, window="24h", level=90):
    ...         self.window, self.level = window, level
    >>> Mean().set_params(level=50)
    Mean(level=50)
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's options, by name. None is nested, so `deep` changes nothing."""
        return {name: getattr(self, name) for name in sorted(signature(type(self)).parameters)}

    def set_params(self, **options: Any) -> Self:
        """Change some of the constructor's options, and return the model."""
        known = self.get_params()
        vars(self).update({choose("option", name, known): options[name] for name in options})
        return self

    def __repr__(self) -> str:
        declared = signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(declared[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        """What a `Pipeline` asks of each of its steps."""
        from sklearn.base import BaseEstimator

        return BaseEstimator().__sklearn_tags__()
