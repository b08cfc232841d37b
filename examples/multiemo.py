"""MultiEmo (2022). Usage: multiemo.py [DATA LANGUAGE,LANGUAGE,... [any option of scenarios]]"""

import subprocess
import sys

data, languages, *options = sys.argv[1:] or ["multiemo", "pl,en,zh,it,ja,ru,de,es,fr,nl,pt", "--plot=multiemo.png"]
command = ["scenarios", data, "--recipe=multiemo", "--recipe=multiemo-basic"]
command += [f"--language={language}" for language in languages.split(",")]
sys.exit(subprocess.call([sys.executable, "-m", "longdoc_sentiment", *command, "--markdown", *options]))
