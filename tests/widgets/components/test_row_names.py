import numpy as np
import pandas as pd
import pytest

from workbench.io.read import read_with_report
from workbench.workspace.inputs.row_names import RowNames


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_row_name_is_its_line_number(tmp_path, seed, suffix):
    random = np.random.default_rng(seed)
    rows = [["Customers", "", ""], []] * (seed % 2) + [["line", "name", "city"]]
    for kind in random.choice(["record", "empty", "header", "long"], 40, p=[0.7, 0.1, 0.1, 0.1]):
        record = [str(len(rows) + 1), "Ann", "Ely"]
        other_rows = {"empty": [], "header": ["line", "name", "city"], "long": [*record, "x", "y"]}
        rows.append(other_rows.get(kind, record))
    path = tmp_path / f"rows.{suffix}"
    if suffix == "csv":
        path.write_text("\n".join(map(",".join, rows)))
    else:
        pd.DataFrame([row[:3] or [None] * 3 for row in rows]).to_excel(
            path, header=False, index=False
        )
    table = read_with_report(path)[0][::-2]
    assert list(map(RowNames(table).get_name, table.index)) == table.line.astype(int).tolist()


def test_relabelled_rows_keep_their_labels(tmp_path):
    (tmp_path / "rows.csv").write_text("id,name\n7,Ann\n8,Bo\n9,Cy\n")
    table = read_with_report(tmp_path / "rows.csv")[0]
    assert RowNames(table[1:].reset_index(drop=True)).get_name(0) == 0
    assert RowNames(table.astype({"id": int}).set_index("id")).get_name(7) == 7
