from helpers import in_two_processes

SCRIPT = """
import atexit, os, pathlib, sys
import torch.distributed
from longdoc_sentiment.processes import from_all_processes, launched_together

last_words = pathlib.Path(sys.argv[1], os.environ["RANK"])
atexit.register(lambda: last_words.write_text(f"{ranks} {torch.distributed.is_initialized()}"))
with launched_together():
    from_all_processes(None)
with launched_together():
    ranks = from_all_processes(int(os.environ["RANK"]))
"""


def test_the_process_group_lasts_until_the_program_ends_and_no_longer(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    in_two_processes(tmp_path, program=[tmp_path / "script.py"])
    assert [(tmp_path / rank).read_text() for rank in "01"] == ["[0, 1] False"] * 2
