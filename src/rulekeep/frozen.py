"""`@frozen`: a frozen dataclass that is quick to define."""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, NoReturn, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type[Any])


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Class) -> Class:
    """The class as a dataclass that is equal, and hashed, by its fields, and whose fields cannot be assigned.

    `frozen=True` compiles six methods a class at every start, and a save waits for that. This compiles none.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else one is worked out from the signature
    dataclass(cls, init=False, repr=False, eq=False)
    key = attrgetter("__class__", *(part.name for part in fields(cls) if part.compare))
    methods = {
        "__init__": _initializer(cls),
        "__setattr__": _refuse,
        "__eq__": lambda self, other: key(self) == key(other) if type(other) is type(self) else NotImplemented,
        "__hash__": lambda self: hash(key(self)),
        "__repr__": _shown,
    }
    for name in methods.keys() - vars(cls).keys():
        setattr(cls, name, methods[name])
    return cls


def _initializer(cls: type[Any]) -> Callable[..., None]:
    defaults = {part.name: part.default for part in fields(cls)}
    factories: dict[str, Any] = {part.name: part.default_factory for part in fields(cls) if part.default is MISSING}

    def initialize(self: Any, /, *ordered: object, **named: object) -> None:
        values = self.__dict__
        given = dict(zip(defaults, ordered, strict=False), **named)
        values.update(defaults, **given)
        if len(values) > len(defaults) or len(given) < len(ordered) + len(named):
            raise TypeError(f"{cls.__name__} takes one value each for {', '.join(defaults)}")
        for name, factory in factories.items():
            if values[name] is MISSING:
                if factory is MISSING:
                    raise TypeError(f"{cls.__name__} needs a value for {name}")
                values[name] = factory()

    return initialize


def _refuse(self: object, name: str, value: object) -> NoReturn:
    raise FrozenInstanceError(f"cannot assign to {name}")


def _shown(self: Any) -> str:
    parts = (f"{part.name}={getattr(self, part.name)!r}" for part in fields(self) if part.repr)
    return f"{type(self).__qualname__}({', '.join(parts)})"
