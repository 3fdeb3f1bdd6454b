"""The scripts in sql/, through make installcheck. New results are left in results/."""
import subprocess

import pytest

from tools.build import PG_CONFIG, ROOT


@pytest.mark.parametrize("script", sorted(path.stem for path in ROOT.glob("sql/*.sql")))
def test_script(postgres, clickhouse, script):
    done = subprocess.run(
        ["make", "--silent", "installcheck", f"REGRESS={script}", f"PG_CONFIG={PG_CONFIG}"],
        cwd=ROOT,
        env=postgres.environment() | clickhouse.environment(),
        capture_output=True,
        text=True,
    )
    diffs = ROOT / "regression.diffs"
    assert done.returncode == 0, diffs.read_text() if diffs.exists() else done.stdout + done.stderr
