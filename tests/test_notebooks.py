"""The tutorial notebooks run, and each cell's output renders as it does in Jupyter."""

import ast
import re
import tempfile
from pathlib import Path

import nbformat
import pytest

from workbench.widgets.components.panel import Panel
from workbench.workspace import jobs

NOTEBOOK_DIRECTORY = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(NOTEBOOK_DIRECTORY.glob("*.ipynb"))
parametrize_notebooks = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def read_cells(path, cell_type):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == cell_type]


def execute_cell(source, namespace):
    """Execute `source` in `namespace` and return the value of its last expression.

    Running in the test process avoids the cost of starting a Jupyter kernel.
    """
    tree = ast.parse(source)
    last_expression = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, "<cell>", "exec"), namespace)
    return last_expression and eval(
        compile(ast.Expression(last_expression.value), "<cell>", "eval"), namespace
    )


@parametrize_notebooks
@pytest.mark.filterwarnings("error::workbench.utils.errors.WorkbenchWarning")
def test_notebook_runs_and_displays_a_widget(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    namespace, outputs = {}, []
    for cell in read_cells(path, "code"):
        outputs.append(execute_cell(cell.source, namespace))
        jobs.wait()
        assert not getattr(outputs[-1], "empty", False), cell.source
        for method_name in "__repr__", "_repr_html_":
            getattr(outputs[-1], method_name, str)()
    errors = [output.error for output in outputs if isinstance(output, Panel)]
    assert errors and not any(errors)


@parametrize_notebooks
def test_notebook_has_no_outputs_private_names_or_broken_links(path):
    nbformat.validate(nbformat.read(path, 4))
    for cell in read_cells(path, "code"):
        assert not cell.outputs and cell.execution_count is None
        assert not re.search(r"\._|workbench\.|from workbench", cell.source)
    for cell in read_cells(path, "markdown"):
        assert all(
            (NOTEBOOK_DIRECTORY / link).exists() for link in re.findall(r"\]\((.+?)\)", cell.source)
        )
