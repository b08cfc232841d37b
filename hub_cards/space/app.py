import os
import sys
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile

# A Space installs requirements.txt before it has its other files, so the wheel is unpacked here.
for wheel in Path(__file__).parent.glob("longdoc_sentiment-*.whl"):
    sys.path.insert(0, folder := mkdtemp())
    ZipFile(wheel).extractall(folder)

from longdoc_sentiment import Classifier  # noqa: E402
from longdoc_sentiment.web.server import launch  # noqa: E402

host, port = os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"), int(os.environ.get("GRADIO_SERVER_PORT", 7860))
launch(Classifier.from_pretrained(os.environ.get("MODEL")), host, port).block_thread()
