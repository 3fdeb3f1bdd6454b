"""The shortest run of scripts/soak: one restart of ClickHouse under 32 clients."""
import subprocess

from tools.build import ROOT


def test_a_short_soak(embedded):
    done = subprocess.run([ROOT / "scripts/soak", "0"], capture_output=True, text=True)
    assert done.returncode == 0 and "Soak passed" in done.stdout, done.stdout + done.stderr
