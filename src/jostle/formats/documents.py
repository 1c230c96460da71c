"""Documents that are checked against a schema, with messages that name the field."""

import json
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from jostle.formats.decoding import unreadable
from jostle.runtime.errors import InputError

_ROUNDING = 5e-3
"""How far from orthonormal a rotation may be: enough for values typed with three decimals."""


class Document(BaseModel):
    """Base of the schemas. Fields that a schema does not know are left alone."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


D = TypeVar("D", bound=Document)


def rigid_rows(rows: list[list[float]]) -> list[list[float]]:
    if [len(row) for row in rows] != [4] * 4 or rows[3] != [0, 0, 0, 1]:
        raise ValueError("expected 4 rows of 4 numbers, the last being 0, 0, 0, 1")
    rotation = np.array(rows)[:3, :3].clip(-2, 2)
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=_ROUNDING) or np.linalg.det(rotation) < 0:
        raise ValueError("its upper left 3×3 is not a rotation")
    return rows


RigidRows = Annotated[list[list[float]], AfterValidator(rigid_rows)]
"""A transform, row by row."""


def read_text(path: Path, max_bytes: int) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is over {max_bytes >> 20} MB, too large for its kind. Check the path.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def parse(schema: type[D], text: str, where: str, example: str) -> D:
    """`text` as a `schema`. An error starts with `where`, and ends with the `example`."""
    cure = f"Write it like {example}"
    return validated(schema, parse_json(text, where, cure), where, cure)


def parse_json(text: str, where: str, cure: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 20, 0) : error.pos + 20]
        raise InputError(
            f"{where} is not JSON ({error.msg}, near {near!r}). {cure}, with no comments or trailing commas."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not JSON ({error}). {cure}") from error


def validated(schema: type[D], values: object, where: str, cure: str) -> D:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc'])) or 'all of it'}: {e['msg']}" for e in error.errors()]
        raise InputError(f"{where} is not valid ({'; '.join(faults[:6])}). {cure}") from error
