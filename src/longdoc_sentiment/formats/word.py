"""Word's .docx and .rtf."""

from ..errors import InputError, require_extra
from .input_file import InputFile
from .news_exports import documents_in
from .table import Table

MOST_XML_MEGABYTES, MOST_UNPACKED_MEGABYTES, MOST_RTF_MEGABYTES = 60, 500, 100
_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Settings, deleted or moved text, and the second copy that Word keeps of each text box.
_NOT_SHOWN = ("pPr", "del", "moveFrom", "Fallback")


def read_docx(file: InputFile) -> Table:
    """The body as it is shown, with tables, links and tracked insertions; no headers, footers or comments."""
    require_extra("documents", "docx")
    from docx.opc.constants import CONTENT_TYPE
    from docx.opc.pkgreader import PackageReader
    from docx.oxml.parser import parse_xml
    from lxml.etree import iterwalk

    pieces = []
    with file.parsing("Word document"):
        file.check_unpacked_size(MOST_XML_MEGABYTES, ".xml")
        file.check_unpacked_size(MOST_UNPACKED_MEGABYTES)
        # `docx.Document` would also parse the styles, which are often far larger than the text.
        parts = {kind: content for _, kind, _, content in PackageReader.from_file(str(file.path)).iter_sparts()}
        if CONTENT_TYPE.WML_DOCUMENT_MAIN not in parts:
            raise ValueError("not a Word file")
        walker = iterwalk(parse_xml(parts[CONTENT_TYPE.WML_DOCUMENT_MAIN]).body, events=("start",))
        for _, element in walker:
            tag = str(element.tag).rpartition("}")[2]
            if tag in _NOT_SHOWN:
                walker.skip_subtree()
            elif tag == "t":
                pieces.append(element.text or "")
            else:
                pieces.append("\n\n" if tag == "p" else _MARKS.get(tag, ""))
    paragraphs = filter(None, map(str.strip, "".join(pieces).split("\n\n")))
    return documents_in(file.name, "\n\n".join(paragraphs))


def read_rtf(file: InputFile) -> Table:
    require_extra("documents", "striprtf")
    from striprtf.striprtf import rtf_to_text

    file.check_size(MOST_RTF_MEGABYTES)
    source = file.path.read_bytes().decode("latin-1")  # RTF is ASCII, and names the code page of its escapes
    if not source.lstrip("\xef\xbb\xbf \r\n").startswith("{\\rtf"):
        raise InputError(f"{file.name} is not an RTF file. Save it again as .rtf or .docx.")
    with file.parsing("RTF file"):
        text = rtf_to_text(source).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return documents_in(file.name, "\n\n".join(filter(None, map(str.strip, text.splitlines()))))
