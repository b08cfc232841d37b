"""Model-written articles, saved as people and news databases save them."""

import io
import textwrap

import docx
from fpdf import FPDF

_LEAD = "The mill is bankrupt, and all of its two hundred workers will lose their jobs before the summer."
ARTICLES = [
    ("Mill shuts", "Example Post", "2024-03-05", [_LEAD, "UPDATE: ten more were let go.", "SOURCE: the mill"]),
    ("Bakery's record year", "Valley Times", "2019-07-02", ["The bakery doubled its profit."]),
]
ROWS = [
    {"title": title, "outlet": outlet, "date": day, "text": "\n\n".join(body)} for title, outlet, day, body in ARTICLES
]
DATES = ["March 5, 2024 Tuesday", "July 2, 2019 Tuesday 9:33 AM GMT"]


def nexis_text(stated=2):
    parts = ["Download Request: Tagged Documents: 1-2\nSend To: A READER\n\nTerms: (mill)\n"]
    for number, ((title, outlet, _, body), date) in enumerate(zip(ARTICLES, DATES, strict=True), 1):
        blocks = [
            f"{number} of {stated} DOCUMENTS".center(70),
            outlet.center(70),
            f"{date:^70}\n{'Late Edition':^70}",
            title,
        ]
        blocks += ["BYLINE: A. Writer", "LENGTH: 20 words", *(textwrap.fill(text, 50) for text in body)]
        parts += [*blocks, "LOAD-DATE: May 1, 2024", "LANGUAGE: ENGLISH", f"Copyright 2024 {outlet}".center(70)]
    return "\n\n".join(parts).replace("\n", "\r\n")


def nexis_uni(stated=2):
    lines = ["Date and Time: Friday, May 3, 2024 10:00:00AM", f"Documents ({stated})"]
    for number, (title, *_) in enumerate(ARTICLES, 1):
        lines += [f"{number}. {title}", "Client/Matter: -None-", "Search Terms: mill"]
    for (title, outlet, _, body), date in zip(ARTICLES, DATES, strict=True):
        lines += [title, outlet, date, f"Copyright 2024 {outlet} All Rights Reserved", "Section:\xa0BUSINESS"]
        lines += [
            "Length:\xa020 words",
            "Byline:\xa0A. Writer",
            "Body",
            "",
            *body,
            "Load-Date:\xa0May 1, 2024",
            "End of Document",
        ]
    return lines


def factiva(tagged):
    lines = []
    for (title, outlet, _, body), date in zip(ARTICLES, ["5 March 2024", "2 July 2019"], strict=True):
        fields = {
            "SE": "News",
            "HD": title,
            "BY": "By Ann Writer-Longname Junior",
            "WC": "1,020 words",
            "PD": date,
            "ET": "09:33",
        }
        fields |= {"SN": outlet, "SC": "EXMP", "LA": "English", "CY": f"(c) 2024 {outlet}", "LP": body[0]}
        fields |= {"TD": "\n".join(body[1:])} if body[1:] else {}
        fields["AN"] = "Document EXMP000020240305ek3500001"
        lines += "\n".join(f"{code}\t{value}" if tagged else value for code, value in fields.items()).split("\n")
    return [*lines, "Search Summary", "Text mill"]


def as_docx(lines):
    document = docx.Document()
    for line in lines:
        document.add_paragraph(line)
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def as_rtf(lines):
    def escaped(line):
        return "".join(letter if ord(letter) < 128 else f"\\u{ord(letter)}?" for letter in line).replace("\t", "\\tab ")

    return (
        r"{\rtf1\ansi\deff0{\fonttbl{\f0 Arial;}}" + "".join(f"\\pard {escaped(line)}\\par\n" for line in lines) + "}"
    )


def as_pdf(paragraphs, password=None, gap=4):
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("helvetica", size=11)
    if password:
        pdf.set_encryption(owner_password=password, user_password=password)
    for paragraph in paragraphs:
        pdf.multi_cell(110, 5, paragraph, align="L")
        pdf.ln(gap)
    return bytes(pdf.output())


def as_page(title, paragraphs):
    return f"""<!DOCTYPE html><html><head><meta charset="utf-8"><title>{title} | Example Post</title>
<meta property="og:title" content="{title}"><meta property="article:published_time" content="2024-03-05T09:00:00Z">
<script>var award = "profit";</script></head><body>
<div class="cookie-banner"><p>We love cookies, and we use them to give you a wonderful experience.</p></div>
<nav><ul><li><a href="/">Home</a></li><li><a href="/win">Win great prizes</a></li></ul></nav>
<main><article><h1>{title}</h1>{"".join(f"<p>{text}</p>" for text in paragraphs)}</article></main>
<footer><p>Thank you for reading our award-winning journalism. Have a great day!</p></footer></body></html>"""
