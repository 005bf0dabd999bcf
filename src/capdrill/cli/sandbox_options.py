"""The options that choose a sandbox. They are apart, so that the readers import none."""

from typing import Annotated

import typer

from capdrill.sandbox.isolation import Level

IsolationOption = Annotated[
    Level | None, typer.Option(help="Default: namespace, or else container. Never process.")
]
ImageOption = Annotated[
    str | None, typer.Option(help="The image for --isolation container, which it implies.")
]
