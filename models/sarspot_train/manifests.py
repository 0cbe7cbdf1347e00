"""Fills in the templates of model.toml."""

import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from .recipes import Recipe


def write_manifest(folder: Path, templates: list[str], recipe: Recipe, **fields: Any) -> None:
    """The templates follow one another. JSON's strings, numbers and lists are TOML's too."""
    values = asdict(recipe) | fields
    as_toml = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    paths = (files(__package__) / f"templates/{name}.toml.in" for name in templates)
    text = Template("\n".join(path.read_text(encoding="utf-8") for path in paths))
    folder.mkdir(exist_ok=True)
    (folder / "model.toml").write_text(text.substitute(as_toml), encoding="utf-8")
