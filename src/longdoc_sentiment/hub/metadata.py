"""The Hub's rules for a card's licence and languages, checked without the network."""

from collections.abc import Sequence
from difflib import get_close_matches

import regex

from ..errors import InputError, listed

_LICENCES = regex.findall(
    r"\S+",
    """afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0 bigscience-openrail-m bsd
    bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0
    cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0
    cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    creativeml-openrail-m ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 gfdl gpl gpl-2.0 gpl-3.0 isc lgpl
    lgpl-2.1 lgpl-3.0 lgpl-lr lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 other
    pddl postgresql unknown unlicense wtfpl zlib""",
)


def checked_licence(licence: str | None) -> str | None:
    """The Hub's identifier for it."""
    if licence is None:
        return None
    identifier = "-".join(licence.lower().split())
    if identifier not in _LICENCES:
        close = get_close_matches(identifier, _LICENCES, cutoff=0.4) or ["cc-by-4.0", "mit"]
        raise InputError(f"The Hub knows no licence {licence!r}. Use one such as {listed([*close, 'other'])}.")
    return identifier


def checked_languages(languages: Sequence[str]) -> list[str]:
    codes = [language.strip().lower() for language in languages]
    if wrong := [code for code in codes if not regex.fullmatch(r"[a-z]{2,3}|multilingual", code)]:
        raise InputError(
            f"The Hub knows no language {listed(wrong)}. Give an ISO 639 code of two or three letters, such as sl, "
            "or multilingual. Repeat --language for several."
        )
    return codes
