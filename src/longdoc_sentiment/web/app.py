"""The Gradio page, with a plain JSON endpoint beside it."""

import html
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from ..errors import InputError
from ..explain.pages import excerpt, render
from ..inference.classifier import Classifier
from . import service
from .service import Service

_MAX_REQUEST_BYTES = 12 * service.MAX_TEXT_CHARACTERS + 1000  # JSON may spend twelve bytes on a character
_KEPT_SECONDS = 3600


def launch(classifier: Classifier, host: str = "127.0.0.1", port: int = 7860) -> gr.Blocks:
    """Returns once the server is up; `block_thread()` on the result keeps it running."""
    backend = Service(classifier)
    page = build_page(backend)
    try:
        page.launch(
            server_name=host,
            server_port=port,
            share=False,
            quiet=True,
            prevent_thread_lock=True,
            ssr_mode=False,
            max_file_size=service.MAX_FILE_BYTES,
            footer_links=[],
            css=render("style.css"),
            theme=gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            app_kwargs={"routes": [_api_route(backend)]},
        )
    except OSError:
        raise InputError(f"Cannot listen on {host}:{port}. Choose another with --port.") from None
    return page


def build_page(backend: Service) -> gr.Blocks:
    def shaded(text: Any) -> str:
        with _refusals():
            return f'<div class="ld">{render("article.html", name="", explanation=backend.explain(text))}</div>'

    def from_file(path: str | None, column: str) -> tuple[Any, ...]:
        if path is None:
            raise gr.Error("Choose a file first.", print_exception=False)
        with _refusals(), tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "results.xlsx" if path.lower().endswith(".xlsx") else "results.csv")
            results = backend.classify_file(Path(path), column or "", output)
            kept = download.move_resource_to_block_cache(output)  # which Gradio empties after a while
        rows = [
            [own.label or f"({own.error})", own.confidence and f"{own.confidence:.0%}", excerpt(str(text), 140)]
            for text, own in results
        ]
        is_one_article = len(results) == 1 and results[0][1].label and len(results[0][0]) <= service.MAX_TEXT_CHARACTERS
        return (
            gr.File(kept, visible=True),
            gr.Dataframe(rows, visible=True),
            shaded(results[0][0]) if is_one_article else "",
        )

    with gr.Blocks(title="Document sentiment", analytics_enabled=False, delete_cache=(600, _KEPT_SECONDS)) as page:
        gr.Markdown("# Document sentiment\nWhole articles, in any language, read to the end.")
        with gr.Tab("Paste an article"):
            text = gr.Textbox(
                label="Article", info=f"Up to {service.MAX_TEXT_CHARACTERS:,} characters", lines=7, max_lines=10
            )
            button = gr.Button("Classify", variant="primary")
            button.click(shaded, text, gr.HTML(padding=False), api_name="explain")
        with gr.Tab("Upload a file"):
            limits = f"up to {service.MAX_FILE_BYTES // 10**6} MB and {service.MAX_FILE_ROWS:,} rows"
            upload = gr.File(
                label=f"CSV, TSV, JSON Lines, Excel or text: {limits}", file_types=service.FILE_TYPES, height=150
            )
            column = gr.Textbox(label="Text column", placeholder="Only if it is not text, content, body or article")
            button = gr.Button("Classify the file", variant="primary")
            download = gr.File(label="Download the results", visible=False, interactive=False)
            table = gr.Dataframe(
                headers=["label", "confidence", "text"],
                datatype="str",
                visible=False,
                wrap=True,
                column_widths=["15%", "15%", "70%"],
            )
            button.click(
                from_file,
                [upload, column],
                [download, table, gr.HTML(padding=False)],
                api_name="classify_file",
                show_progress_on=upload,
            )
    return page.queue(max_size=200)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except InputError as error:  # Gradio shows a message as HTML, and this one may quote the file
        raise gr.Error(
            html.escape(str(error).replace("--text-column", "the box Text column")),
            title="Cannot classify this",
            print_exception=False,
        ) from None


def _api_route(backend: Service) -> Route:
    async def classify(request: Request) -> JSONResponse:
        body = bytearray()
        async for block in request.stream():
            body += block
            if len(body) > _MAX_REQUEST_BYTES:
                return JSONResponse({"error": f"The limit is {service.MAX_TEXT_CHARACTERS:,} characters."}, 413)
        try:
            text = json.loads(body)["text"]
        except (ValueError, KeyError, TypeError, RecursionError):
            return JSONResponse({"error": 'Send JSON such as {"text": "..."}.'}, 400)
        try:
            return JSONResponse(await run_in_threadpool(backend.classify, text))
        except InputError as error:
            is_too_long = isinstance(text, str) and len(text) > service.MAX_TEXT_CHARACTERS
            return JSONResponse({"error": str(error)}, 413 if is_too_long else 400)

    return Route("/classify", classify, methods=["POST"])
