"""Settings that refuse a misspelt key, and name it."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from molflow.errors import MolflowError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_typos(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key), cls.model_fields, n=1)
                hint = f"did you mean {close[0]!r}?" if close else f"the settings are {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown setting {key!r}; {hint}")
        return given

    @classmethod
    def from_mapping(cls, given: Mapping[str, Any], source: str = "the config") -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = (
                ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")]))
                for fault in error.errors()
            )
            raise MolflowError(f"{source}: {'; '.join(faults)}") from None

    @classmethod
    def from_toml(cls, path: str | Path) -> Self:
        try:
            given = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise MolflowError(f"cannot read {path}: {error.strerror}") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise MolflowError(f"{path} is not valid TOML: {error}") from None
        return cls.from_mapping(given, str(path))
