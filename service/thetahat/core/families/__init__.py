"""One file for each family, and the registry that finds them."""

import importlib
import pkgutil
from functools import cache
from typing import Any

from thetahat.core.data.sample import Kind
from thetahat.core.errors import UnknownModel, quoted, suggestion
from thetahat.core.families.base import Listed


@cache
def registry() -> dict[str, Listed]:
    """Every family by name: each class in this folder that gives itself one."""
    found = {}
    for module in pkgutil.iter_modules(__path__):
        for member in vars(importlib.import_module(f"{__name__}.{module.name}")).values():
            if isinstance(member, type) and issubclass(member, Listed) and "name" in vars(member):
                found[member.name] = member
    return {name: found[name]() for name in sorted(found)}


def named(name: Any, *place: str | int) -> Listed:
    if isinstance(name, str) and (family := registry().get(name)):
        return family
    meant = next((family.name for family in registry().values() if str(name).lower() in family.also_called), None)
    hint = suggestion(meant, [meant]) if meant else suggestion(name, registry())
    raise UnknownModel(f"There is no model {quoted(name)}. {hint}", *(place or ["model"]))


def observation_kind(model: Any) -> Kind:
    """What the observations of a model are, given its name or its description."""
    return named(model).observes if isinstance(model, str) else "numbers"
