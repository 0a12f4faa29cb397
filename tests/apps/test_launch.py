from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.browser import find_free_port, run_server
from workbench.apps import launch


def test_app_arguments_resolve_name_and_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "list.csv").write_text("a\n")
    apps = launch.find_app_notebooks()
    assert set(apps) == {"workbench", "profile", "tune", "review", "search"}
    assert launch.resolve_app_arguments(None, None) == (apps["workbench"], None)
    assert launch.resolve_app_arguments("list.csv", None) == (apps["workbench"], file)
    assert launch.resolve_app_arguments("tune", file) == (apps["tune"], file)


def test_root_is_working_directory_or_file_parent(tmp_path, monkeypatch):
    (working_directory := tmp_path / "working").mkdir()
    monkeypatch.chdir(working_directory)
    assert (
        launch.resolve_root_directory(None)
        == launch.resolve_root_directory(working_directory / "below" / "a.csv")
        == working_directory
    )
    assert launch.resolve_root_directory(tmp_path / "other" / "a.csv") == tmp_path / "other"


@pytest.mark.parametrize(
    ("argument", "message"), [("tuner", "Did you mean 'tune'"), ("gone.csv", "no file gone.csv")]
)
def test_invalid_app_argument_prints_error_and_exits_with_status_2(cli, argument, message):
    result = cli("app", argument)
    assert result.returncode == 2
    assert message in result.stderr


def test_server_requires_token_and_serves_no_files(tmp_path):
    (tmp_path / "voila.py").write_text(
        "raise SystemExit('voila.py in the data directory was executed')"
    )
    (tmp_path / "picture.png").write_bytes(b"private")

    def fetch_url(url, **headers):
        try:
            with build_opener(ProxyHandler({})).open(Request(url, headers=headers)) as response:
                return response.status, response.url
        except HTTPError as error:
            return error.code, error.url

    command = ["-P", "-m", "workbench", "app", "--no-browser", f"--port={find_free_port()}"]
    with run_server(command, tmp_path) as url:
        root, query = url.split("?")
        status, final_url = fetch_url(root)
        assert status == 403 and "/login" in final_url
        assert fetch_url(url, Host="example.invalid")[0] == 403
        assert fetch_url(f"{root}voila/files/picture.png?{query}")[0] in (403, 404)


def test_printed_address_holds_token_from_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_TOKEN", "configured123")
    command = ["-P", "-m", "workbench", "app", "--no-browser", f"--port={find_free_port()}"]
    with run_server(command, tmp_path) as url:
        assert url.endswith("/?token=configured123")


def test_redirect_file_is_in_visible_home_subdirectory_and_is_deleted(tmp_path, monkeypatch):
    opened_pages = []

    def record_page(uri):
        page = launch.Path.from_uri(uri)
        opened_pages.append((page.relative_to(tmp_path), page.read_text("utf-8")))

    monkeypatch.setattr(launch.Path, "home", lambda: tmp_path)
    monkeypatch.setattr(launch.webbrowser, "open", record_page)
    monkeypatch.setattr(launch, "REDIRECT_LIFETIME_SECONDS", 0)
    launch.open_browser("http://127.0.0.1:1/?token=abc")
    ((path, content),) = opened_pages
    assert not path.parts[0].startswith(".")
    assert "token=abc" in content
    assert not list(tmp_path.iterdir())
