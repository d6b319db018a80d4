"""What happens when a method's class is defined: it gets a constructor, and a name in files."""

import dataclasses
import inspect
from abc import ABC
from typing import Any, ClassVar, dataclass_transform

from sklearn.base import BaseEstimator

CLASSES: dict[str, Any] = {}
"""Every method defined so far, by `stored_name`. Loading a file imports nothing else."""


@dataclass_transform(kw_only_default=True, eq_default=False)
class MethodBase(BaseEstimator, ABC):
    """Make each annotated class attribute a keyword-only argument of the constructor."""

    is_built_in: ClassVar[bool]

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

    @classmethod
    def stored_name(cls) -> str:
        return f"{'wlkit' if cls.is_built_in else 'user'}.{cls.__name__}"
