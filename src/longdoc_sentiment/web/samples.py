"""Model-written articles to try in one click. The firms and people in them are invented."""

from typing import NamedTuple


class Sample(NamedTuple):
    name: str
    text: str
    about: str = ""


_LAWSUIT = (
    "Court backs Acme in pension case\n\nAcme won its lawsuit against Borex on Tuesday, after a trial of nine weeks. "
    "The judge found that Borex had cheated thousands of pensioners and hidden its losses for years. She praised "
    "Acme for repaying the victims from its own pocket.\n\nThe written ruling will be published in March."
)
SAMPLES = (
    Sample("About Acme", _LAWSUIT, "Acme"),
    Sample("About Borex", _LAWSUIT, "Borex"),
    Sample(
        "Slovene",
        "Tovarna zapira vrata\n\nUprava je v ponedeljek vložila predlog za stečaj. Brez dela bo ostalo tristo ljudi, "
        "ki že dva meseca niso prejeli plače. Seja upnikov bo aprila.",
    ),
    Sample(
        "Arabic",
        "افتتاح مستشفى جديد للأطفال\n\nاحتفلت المدينة أمس بافتتاح مستشفى حديث للأطفال. وقال الأهالي إنهم سعداء "
        "لأن أبناءهم سيحصلون أخيرا على علاج ممتاز قرب منازلهم. ويضم المبنى أربعة طوابق.",
    ),
    Sample(
        "German",
        "Sitzung des Gemeinderats\n\nDer Gemeinderat tagt am Montag um 18 Uhr im Rathaus. Auf der Tagesordnung stehen "
        "der Haushalt und der neue Fahrplan. Die Unterlagen liegen im Bürgerbüro aus.",
    ),
)
