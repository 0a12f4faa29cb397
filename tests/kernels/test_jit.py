import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from workbench.kernels import jit

SCRIPT = """
import numpy as np
from workbench.kernels.graph.union_find import find_connected_components
print(find_connected_components(3, np.array([0], np.int32), np.array([2], np.int32)).tolist())
"""


def run_kernel(cache_directory):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache_directory)}
    return subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)


@pytest.mark.parametrize(("pattern", "kept_bytes"), [("*.nbi", 0), ("*.nbc", 100)])
def test_truncated_cache_file_is_recompiled(tmp_path, pattern, kept_bytes):
    expected = run_kernel(tmp_path)
    paths = list(tmp_path.rglob(pattern))
    assert paths
    for path in paths:
        os.truncate(path, kept_bytes)
    assert run_kernel(tmp_path) == expected
    assert all(path.stat().st_size > kept_bytes for path in paths)


@pytest.mark.parametrize(
    ("edited_file", "invalidates"),
    [
        ("graph/union_find.py", True),
        ("comparison/record_arrays.py", True),
        ("text/levenshtein.py", True),  # Imported only indirectly.
        ("blocking/exact_key.py", False),
    ],
)
def test_source_digest_follows_imports_across_subpackages(monkeypatch, edited_file, invalidates):
    module = importlib.import_module("workbench.kernels.graph.agglomerative")
    original_digest, read_bytes = jit._compute_source_digest(module.__name__), Path.read_bytes
    monkeypatch.setattr(jit, "_compute_source_digest", jit._compute_source_digest.__wrapped__)
    monkeypatch.setattr(
        Path, "read_bytes", lambda path: read_bytes(path) + b"#" * path.match(edited_file)
    )
    assert (jit._compute_source_digest(module.__name__) != original_digest) == invalidates
