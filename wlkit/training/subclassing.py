"""What happens when a method's class is defined: it gets a constructor, and a name in files."""

import dataclasses
import inspect
from abc import ABC
from typing import Any, ClassVar, Self, dataclass_transform

from sklearn.base import BaseEstimator

CLASSES: dict[str, Any] = {}
"""Every method defined so far, by `stored_name`. Loading a file imports nothing else."""


@dataclass_transform(kw_only_default=True, eq_default=False)
class MethodBase(BaseEstimator, ABC):
    """Make each annotated class attribute a keyword-only argument of the constructor."""

    is_built_in: ClassVar[bool]
    _typed: frozenset[str]  # the settings that were given by name

    def __new__(cls, *_: Any, **settings: Any) -> Self:
        model = super().__new__(cls)
        model._typed = frozenset(settings)
        return model

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        inherited = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        for field in inherited:
            if field.name in vars(cls) and field.name not in inspect.get_annotations(cls):
                value = vars(cls)[field.name]
                raise TypeError(
                    f"{cls.__name__}.{field.name} has no annotation, so it would be ignored. "
                    f"Write `{field.name}: {type(value).__name__} = {value!r}`."
                )
        dataclasses.dataclass(kw_only=True, eq=False, repr=False)(cls)
        cls.is_built_in = cls.__module__.startswith("wlkit.")
        CLASSES[cls.stored_name()] = cls

    def set_params(self, **settings: Any) -> Self:
        super().set_params(**settings)
        self._typed |= settings.keys()
        return self

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()  # which gives the constructor every setting
        twin._typed = self._typed
        return twin

    def chosen_settings(self) -> dict[str, Any]:
        """The settings that the user gave, in a call or in a class of their own.

        The playground and the papers' protocols set only the others.
        """
        classes = [cls for cls in type(self).__mro__ if issubclass(cls, MethodBase)]
        built_in = next(cls for cls in classes if cls.__module__.startswith("wlkit."))
        own = {name for cls in classes[: classes.index(built_in)] for name in vars(cls)}
        return {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name in self._typed | own or repr(value) != repr(getattr(built_in, name, None))
        }

    @classmethod
    def setting_names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]

    @classmethod
    def stored_name(cls) -> str:
        return f"{'wlkit' if cls.is_built_in else 'user'}.{cls.__name__}"
