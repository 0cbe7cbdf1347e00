"""Fills in a template of model.toml."""

import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from .recipes import Recipe


def write_manifest(folder: Path, template: str, recipe: Recipe, **fields: Any) -> None:
    """JSON's strings, numbers and lists are TOML's too."""
    values = asdict(recipe) | asdict(recipe.weighting) | fields
    as_toml = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    text = Template((files(__package__) / template).read_text(encoding="utf-8"))
    folder.mkdir(exist_ok=True)
    (folder / "model.toml").write_text(text.substitute(as_toml), encoding="utf-8")
