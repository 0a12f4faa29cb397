import pandas as pd
import pytest

from workbench import WorkbenchError
from workbench.widgets import LoadStep
from workbench.widgets.components.controls import iterate_descendants
from workbench.widgets.components.panel import Panel
from workbench.widgets.load.upload import ChunkedUpload
from workbench.workspace import jobs
from workbench.workspace.inputs.directory import RootDirectory


def load_file(directory, text):
    (directory / "list.csv").write_text(text, encoding="utf-8")
    step = LoadStep(folder=directory)
    step.picker.select_path("list.csv")
    jobs.wait()
    return step


def test_options_are_corrected_and_copied_as_python(tmp_path, monkeypatch):
    step = load_file(tmp_path, "name,city\nAlder Bakery,Exton\nTern Dental,Lyme\n")
    assert step.table.shape == (2, 2)
    step.read_options_view.menus["header"].value = False
    jobs.wait()
    assert step.table.shape == (3, 2)
    monkeypatch.chdir(tmp_path)
    exec(step.code, namespace := {})
    assert namespace["table"].equals(step.table)


def test_roles_are_inferred_and_editable(tmp_path):
    step = load_file(tmp_path, "id,email,note\n1,ada@example.org,x\n2,bo@example.org,y\n")
    assert (step.roles["id"], step.fields["email"]) == ("id", "email")
    step.role_table.handle_message({"event": "menu", "row": 1, "value": ""})
    step.role_table.handle_message({"event": "menu", "row": 2, "value": "id"})
    assert step.roles == {"note": "id"}


def test_skipped_lines_are_listed(tmp_path):
    step = load_file(tmp_path, "Monthly report\n\nname,city\nAlder,Exton\nTern,Lyme\n")
    assert step.lines.frame.iloc[0].tolist()[:2] == [1, "Skipped"]


def test_unreadable_file_shows_error(tmp_path):
    step = load_file(tmp_path, "<html><body>Sign in</body></html>")
    assert "web page" in step.error
    assert step.table is None


def test_sample_truth_column_is_excluded_from_fields(tmp_path):
    step = LoadStep(folder=tmp_path)
    step.picker.select_sample("people")
    jobs.wait()
    assert step.roles["entity"] == "truth"
    assert "entity" not in step.fields


def test_paths_outside_root_directory_are_rejected(tmp_path):
    (tmp_path / "inside").mkdir()
    (tmp_path / "private.csv").write_text("a\n1\n")
    (tmp_path / "inside" / "link.csv").symlink_to(tmp_path / "private.csv")
    root_directory = RootDirectory.from_path(tmp_path / "inside")
    assert root_directory.list_entries() == []
    for path in ("../private.csv", "link.csv", tmp_path / "private.csv"):
        with pytest.raises(WorkbenchError, match="outside the folder"):
            root_directory.resolve(path)


def send_chunk(upload, content, *, name="a.csv", start=0, size=None):
    message = {"event": "chunk", "name": name, "start": start, "size": size or len(content)}
    upload._handle_custom_msg(message, [memoryview(content)])


def test_uploads_stay_in_upload_directory_without_overwriting(tmp_path):
    uploaded_paths = []
    upload = ChunkedUpload(Panel(), tmp_path, uploaded_paths.append)
    for content in (b"first", b"second"):
        send_chunk(upload, content, name="../../a.csv")
    assert [path.read_bytes() for path in uploaded_paths] == [b"first", b"second"]
    assert all(path.resolve().parent.parent == tmp_path for path in uploaded_paths)


def test_upload_with_missing_chunk_is_rejected_and_removed(tmp_path):
    panel, uploaded_paths = Panel(), []
    upload = ChunkedUpload(panel, tmp_path, uploaded_paths.append)
    send_chunk(upload, b"ab", size=6)
    send_chunk(upload, b"ef", start=4, size=6)
    assert "lost" in panel.error
    assert uploaded_paths == list(tmp_path.iterdir()) == []


def test_failed_read_offers_menus_and_remedy_button(tmp_path):
    (tmp_path / "list.csv").write_bytes("名前,都市\n山田,東京\n".encode("utf-16-le") + b"\0")
    step = LoadStep(folder=tmp_path)
    step.read_file(tmp_path / "list.csv", encoding="utf-8")
    assert step.table is None and "Encoding menu" in step.error and "=" not in step.error
    (tmp_path / "list.csv").write_bytes("名前,都市\n山田,東京\n".encode("utf-16-le"))
    assert step.retry_options_view in iterate_descendants(step)
    step.retry_options_view.menus["encoding"].value = "utf-16-le"
    assert list(step.table) == ["名前", "都市"]

    step.read_options_view.menus["header"].value = 9
    assert len(step.table) == 1 and "no row starts on line 9" in step.error
    assert step.read_options_view.selected_options == {"encoding": "utf-16-le"}


def test_unread_and_missing_sheets_are_one_click_away(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        for name in ("Cover", "Data"):
            pd.DataFrame({name: ["x"], "b": ["y"]}).to_excel(writer, sheet_name=name, index=False)
    step = LoadStep(folder=tmp_path)
    step.read_file(tmp_path / "book.xlsx", sheet="Gone")
    assert step.table is None
    step.retry_options_view.menus["sheet"].value = ""
    assert "Cover" in step.table
    step.notice.buttons["Read “Data”"].click()
    assert "Data" in step.table and not step.notice.text
    assert step.preview.page["labels"] == ["2"]
