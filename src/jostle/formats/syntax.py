"""The text of a calibration as mappings, lists and scalars, whichever language it is in."""

import re
from typing import Any
from xml.etree import ElementTree

import yaml

from jostle.formats.documents import parse_json
from jostle.runtime.errors import InputError
from jostle.runtime.limits import MAX_CALIBRATION_BYTES, MAX_NESTING

_CURE = "Save it again from the tool that made it"

_TOO_DEEP = f"is nested over {MAX_NESTING} deep, or its aliases repeat without measure. {_CURE}."


def parse_any(text: str, where: str) -> list[dict[str, Any]]:
    """One mapping, or one for each camera of an `ost.txt`. Numbers may still be text."""
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    if not lines:
        raise InputError(f"{where} is empty. {_CURE}.")
    try:
        trees = _trees(text, lines, where)
    except RecursionError:
        raise InputError(f"{where} {_TOO_DEEP}") from None
    if not trees or not all(isinstance(tree, dict) for tree in trees):
        raise InputError(f"{where} has no named fields, so it is no calibration. Check the path.")
    _check_extent(trees, where)
    return trees


def _trees(text: str, lines: list[str], where: str) -> list[Any]:
    if lines[0].startswith("<"):
        return [_from_xml(text, where)]
    if lines[0] == "[image]":
        return _from_ost(lines)
    if lines[0].startswith(("{", "[", "//", "/*")):
        return [parse_json(text, where, _CURE)]
    if re.match(r"\w+\s*=", lines[0]):
        return [_from_assignments(lines)]
    return [_from_yaml(text, where)]


def _from_yaml(text: str, where: str) -> object:
    """The base loader builds no objects, and leaves `1e-5` for the schema, where YAML 1.1 calls it a word."""
    standard = re.sub(r"(?m)^%YAML.*", "", text)  # OpenCV's `%YAML:1.0` is not YAML.
    try:
        return next(yaml.load_all(standard, yaml.BaseLoader), None)
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # The last two for escapes beyond Unicode.
        fault = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{where} is not YAML ({fault[:400]}). {_CURE}.") from error


def _from_xml(text: str, where: str) -> object:
    def tree(element: ElementTree.Element) -> object:
        if len(element):
            return {child.tag: tree(child) for child in element}
        words = (element.text or "").replace('"', " ").split()
        return words[0] if len(words) == 1 else words

    if "<!DOCTYPE" in text:  # Its entities could grow without bound.
        raise InputError(f"{where} has a DOCTYPE, which OpenCV never writes. Remove it.")
    try:
        return tree(ElementTree.fromstring(text.strip()))
    except ElementTree.ParseError as error:
        raise InputError(f"{where} is not XML ({error}). {_CURE}.") from error


def _from_ost(lines: list[str]) -> list[dict[str, list[str]]]:
    """Each camera starts with `[image]`, and each name is followed by lines of numbers."""
    cameras: list[dict[str, list[str]]] = []
    numbers: list[str] = []
    for line in (line.partition("#")[0].strip() for line in lines):
        if line == "[image]":
            cameras.append({})
        elif line[0].isalpha():
            numbers = cameras[-1][line] = []
        elif not line.startswith("["):
            numbers += line.split()
    return cameras


def _from_assignments(lines: list[str]) -> dict[str, list[str]]:
    """Middlebury's `cam0=[935 0 148; 0 935 138; 0 0 1]`."""
    pairs = (line.partition("#")[0].partition("=") for line in lines)
    return {name.strip(): re.findall(r"[^\s\[\];]+", value) for name, _, value in pairs}


def _check_extent(trees: list[Any], where: str) -> None:
    """Aliases cost nothing to parse, but all that they stand for to walk through."""
    level, budget = trees, MAX_CALIBRATION_BYTES
    for _ in range(MAX_NESTING):
        branches = [node for node in level if isinstance(node, dict | list)]
        if not branches:
            return
        if (budget := budget - sum(map(len, branches))) < 0:
            break
        level = [child for node in branches for child in (node.values() if isinstance(node, dict) else node)]
    raise InputError(f"{where} {_TOO_DEEP}")
