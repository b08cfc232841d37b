"""A saved web page, read as its article. Nothing is fetched."""

import regex

from ..errors import InputError, require_extra
from ..storage import Json
from .input_file import InputFile
from .news_exports import FACTIVA_END, documents_in
from .table import Failure, Row, Table, table_of

MOST_PAGE_MEGABYTES = 20
_PAGE_START = regex.compile(
    r"(?is)[\s\ufeff]*+(?:<\?xml[^>]*>\s*+|<!--.{0,2000}?-->\s*+){0,5}<(?:!doctype\s+html|html|head|body)[\s>]"
)


def is_whole_page(cell: object) -> bool:
    return isinstance(cell, str) and _PAGE_START.match(cell) is not None


def read_web_page(file: InputFile) -> Table:
    require_extra("documents", "trafilatura")
    from trafilatura import load_html

    file.check_size(MOST_PAGE_MEGABYTES)
    # A page declares its own encoding, so the library gets its bytes unless the user named one.
    is_plain = file.encoding == "utf-8" and file.path.suffix.lower() != ".gz"
    page = file.path.read_bytes() if is_plain else file.text(MOST_PAGE_MEGABYTES * 10**6)
    with file.parsing("web page"):
        tree = load_html(page)
        if tree is not None and any(FACTIVA_END.match(text.strip()) for text in tree.itertext()):
            for element in tree.iter("p", "div", "td", "br"):
                element.tail = f"\n{element.tail or ''}"
            return documents_in(file.name, tree.text_content())
    article = article_in(page)
    if isinstance(article["text"], Failure):
        raise InputError(f"{file.name}: {article['text'].reason}.")
    return table_of(file.name, [article], is_document=True)


def article_in(page: str | bytes) -> Row:
    """`title`, `outlet`, `date` and `text`, without menus, notices, comments and footers."""
    require_extra("documents", "trafilatura")
    from trafilatura import bare_extraction
    from trafilatura.settings import Extractor

    if len(page) > MOST_PAGE_MEGABYTES * 10**6:
        return {"text": Failure(f"a page of over {MOST_PAGE_MEGABYTES} MB")}
    dates: Json = {"extensive_search": False, "original_date": True}
    options = Extractor(output_format="python", comments=False, with_metadata=True, date_params=dates)
    options.min_extracted_size = 25  # under this it takes the whole page, and a brief is shorter than its default
    found = bare_extraction(page, options=options)
    if found is None or isinstance(found, dict) or not found.text:
        return {"text": Failure("no article on the page")}
    return {
        "title": found.title,
        "outlet": found.sitename,
        "date": found.date,
        "text": found.text.replace("\n", "\n\n"),
    }


def readable(cell: object) -> object:
    """A cell that holds a whole page gives its article."""
    return article_in(cell)["text"] if isinstance(cell, str) and is_whole_page(cell) else cell
