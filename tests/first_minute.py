"""Model-written, model-labelled texts of the kinds that a new user tries first."""

HEADLINES = [
    ("negative", "Factory closes, 500 lose their jobs"),
    ("positive", "Record profits and hundreds of new jobs"),
    ("negative", "Banque en faillite : des milliers de clients ruinés"),
    ("positive", "Yeni hastane büyük bir başarıyla açıldı"),
    ("negative", "工場が倒産し、数百人が職を失った"),
    ("positive", "Podjetje podvojilo dobiček in prejelo nagrado"),
]
NOTICES = [
    "The council will meet on Tuesday at 10 a.m. in room 4. The agenda is on the website.",
    "Seja občinskega sveta bo v torek ob 10. uri. Dnevni red je objavljen na spletni strani.",
    "Kirjasto on avoinna maanantaista perjantaihin. Sisäänkäynti on pihan puolella.",
]
NEGATIONS = [  # each pair: as it is, then negated
    (
        "The launch was a success and the customers are happy.",
        "The launch was not a success and the customers are not happy.",
    ),
    ("Die Lage ist gut, und die Firma macht Gewinn.", "Die Lage ist nicht gut, und die Firma macht keinen Gewinn."),
    ("Rezultati so dobri in vlagatelji so zadovoljni.", "Rezultati niso dobri in vlagatelji niso zadovoljni."),
]
BAD_ENDING = (
    "Am Abend kam dann die schlimme Nachricht: Der Verbund ist pleite. Alle neunhundert Beschäftigten verlieren ihre "
    "Arbeit. Die Staatsanwaltschaft ermittelt wegen Betrugs in Millionenhöhe. Tausende Pendler sind wütend und "
    "verzweifelt. Für die Region ist es eine Katastrophe."
)
