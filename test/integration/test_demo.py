"""The README's first command."""
import subprocess

from tools.build import ROOT


def test_without_a_terminal_the_demo_prints_its_queries_and_ends(embedded):
    output = subprocess.check_output([ROOT / "scripts/demo"], stdin=subprocess.DEVNULL, text=True)
    assert "Germany  | 399872 | 1867369.55" in output and "Remote SQL: SELECT `city`, `stops.place` FROM" in output
