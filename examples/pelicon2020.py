"""Pelicon et al. (2020). Usage: pelicon2020.py [SLOVENE CROATIAN [any option of crossval]]"""

import subprocess
import sys

RECIPES = ["majority", "tfidf-svm", "naive-bayes"]
RECIPES += ["head", "head-tail", "window-norm", "window-mean", "window-cnn", "enriched"]

slovene, croatian, *options = sys.argv[1:] or ["sentinews", "croatian"]
command = ["crossval", slovene, "--test", croatian, "--contiguous", *(f"--recipe={name}" for name in RECIPES)]
sys.exit(subprocess.call([sys.executable, "-m", "longdoc_sentiment", *command, "--markdown", *options]))
