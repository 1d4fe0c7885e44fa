import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture
def probe():
    def run(name, *arguments, status=0, typed=""):
        command = [sys.executable, SCRIPTS / name, *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", input=typed, timeout=180)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
