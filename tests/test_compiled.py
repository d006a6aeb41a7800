"""The cache of compiled code."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from credrank._compiled import callback, kernel

@kernel()
def double(x):
    return 2 * x

@callback("int64(int64)")
def triple(x):
    return 3 * x

print(double(1), triple.ctypes(1))
"""


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_truncated_cache_is_compiled_anew(tmp_path, ending):
    (script := tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run():
        return subprocess.check_output([sys.executable, script], env=environment, text=True)

    run()
    files = list((tmp_path / "cache").rglob(f"*.{ending}"))
    assert len(files) == 2
    for path in files:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert run() == run() == "2 3\n"
