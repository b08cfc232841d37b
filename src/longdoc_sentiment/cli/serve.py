from typing import Annotated, Literal

from typer import Option

from ..errors import require_extra
from . import display, options


def run(
    model: options.Model = None,
    host: Annotated[str, Option(help="There is no login, so think before opening it to a network.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 7860,
    speed: Annotated[Literal["exact", "fast"], Option()] = "exact",
    device: options.Device = None,
) -> None:
    """Start a web page and its HTTP API."""
    require_extra("web", "fastapi", "uvicorn")
    from ..web.server import launch

    app = launch(options.load_classifier(model, speed, device), host, port)
    display.say(f"Serving on {app.local_url} (Ctrl-C stops it)")
    app.block_thread()
