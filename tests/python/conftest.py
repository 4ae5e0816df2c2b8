"""Each run of the harness starts a worker, which imports PyTorch. So tests share their runs."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def results(self):
        return json.loads((self.folder / "kernproof-out/results.json").read_text())

    def rows(self, variant):
        rows = [row for row in self.results["results"] if row["variant"] == variant]
        assert rows, self.stderr
        return rows

    def verdicts(self, variant):
        return {row["verdict"] for row in self.rows(variant)}


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """Runs the interpreter on some arguments, by default in a new folder."""

    def run(*arguments, folder=None):
        folder = folder or tmp_path_factory.mktemp("run")
        command = [sys.executable, *map(str, arguments)]
        ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        return Run(ended.returncode, ended.stdout, ended.stderr, folder)

    return run
