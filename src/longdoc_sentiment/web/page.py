"""The page, and the routes that its script calls. They answer with the same pieces of HTML that reports are made of."""

import json
import threading
from collections.abc import AsyncIterator
from pathlib import Path

import regex
from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, HTMLResponse, StreamingResponse

from ..errors import InputError
from ..formats.suffixes import READERS
from ..reports.evidence_report import render_article
from ..reports.pages import render
from .api import check_answered, read_question
from .requests import in_thread, limited_body, ticks, while_connected
from .samples import SAMPLES
from .service import MAX_TEXT_CHARACTERS, USE_THE_COMMAND, Service
from .uploads import MAX_FILE_MEGABYTES, MAX_FILE_ROWS, Upload, Uploads

_SCRIPT = Path(__file__).with_name("static") / "page.js"
_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "windows-1250": "Central European (Windows-1250)",
    "windows-1252": "Western (Windows-1252)",
    "windows-1251": "Cyrillic (Windows-1251)",
    "windows-1253": "Greek (Windows-1253)",
    "windows-1254": "Turkish (Windows-1254)",
    "windows-1255": "Hebrew (Windows-1255)",
    "windows-1256": "Arabic (Windows-1256)",
    "windows-1257": "Baltic (Windows-1257)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows-949)",
}
# The library's messages name the command's options. Here they name the page's boxes.
_IN_THE_PAGES_WORDS = {
    r"Save it as UTF-8, or name its encoding.*": "Choose its encoding above.",
    r"Name the right one with --text-column": "Choose the text column above",
}


def page_routes(service: Service, uploads: Uploads) -> APIRouter:
    routes, labels = APIRouter(include_in_schema=False), service.classifier.labels
    too_large = f"The file is over {MAX_FILE_MEGABYTES} MB, which is the limit here. {USE_THE_COMMAND}"

    @routes.get("/")
    async def page() -> HTMLResponse:
        reads_targets = service.classifier.model.config.mention_token_id is not None
        limits = {"characters": MAX_TEXT_CHARACTERS, "megabytes": MAX_FILE_MEGABYTES, "rows": MAX_FILE_ROWS}
        samples = [sample for sample in SAMPLES if reads_targets or not sample.about]
        values = {"samples": samples, "reads_targets": reads_targets, "encodings": _ENCODINGS, "suffixes": READERS}
        return HTMLResponse(render("app.html", limits=limits, too_large=too_large, **values))

    @routes.get("/page.js")
    async def script() -> FileResponse:
        return FileResponse(_SCRIPT, media_type="text/javascript")

    @routes.post("/article")
    async def article(request: Request) -> HTMLResponse:
        requests, _ = await read_question(request)
        explanations = await while_connected(request, lambda has_left: service.explain(requests, has_left))
        for explanation in explanations:
            check_answered(explanation)
        return _html("".join(render_article("", explanation) for explanation in explanations))

    @routes.post("/files")
    async def file(
        request: Request, name: str, column: str = "", encoding: str = "utf-8", about: str = ""
    ) -> StreamingResponse:
        """A line of JSON for each step: progress, and then the results or a refusal."""
        content = await limited_body(request, MAX_FILE_MEGABYTES * 10**6, too_large)
        upload, has_left = uploads.new(name), threading.Event()

        def work() -> str:
            upload.classify(service, upload.read(content, column, encoding), about.strip(), has_left)
            return render("results.html", upload=upload, labels=labels, about=about.strip())

        async def lines() -> AsyncIterator[str]:
            try:
                async for _ in ticks(future := in_thread(work)):
                    yield _line(upload, done=len(upload.results), total=upload.size)
                yield _line(upload, html=future.result())
            except InputError as error:
                yield _line(upload, error=_in_the_pages_words(str(error)))
            finally:
                has_left.set()

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    @routes.get("/files/{token}/rows/{number}")
    async def row(request: Request, token: str, number: int) -> HTMLResponse:
        results = uploads.get(token).results[max(0, number - 1) : number]
        if not results:
            raise InputError(f"There is no row {number}.")
        (explanation,) = await while_connected(request, lambda left: service.explain([results[0].request], left))
        return _html(render_article(results[0].heading.title or f"Row {number}", explanation))

    @routes.get("/files/{token}/{kind}")
    async def download(token: str, kind: str) -> FileResponse:
        upload = uploads.get(token)
        if kind not in upload.downloads:
            raise InputError(f"There is no {kind} of this file.")
        name, disposition = upload.downloads[kind], "inline" if kind == "report" else "attachment"
        return FileResponse(upload.folder / name, filename=name, content_disposition_type=disposition)

    return routes


def _html(text: str) -> HTMLResponse:
    return HTMLResponse(text.encode(errors="replace"))


def _line(upload: Upload, **values: object) -> str:
    return json.dumps({"columns": upload.columns[:500], **values}) + "\n"


def _in_the_pages_words(message: str) -> str:
    for pattern, words in _IN_THE_PAGES_WORDS.items():
        message = regex.sub(pattern, words, message)
    return message
