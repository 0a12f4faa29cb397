import json

import pytest

import workbench as wb

ZIPS = "account;zip\n00417;02134\n417;2134\n"
RULE = "Zip5: StrLen(zip) = 5"


@pytest.fixture(autouse=True)
def zips(tmp_path):
    (tmp_path / "zips.csv").write_text(ZIPS)


def test_failing_rows_give_status_1_and_are_written_with_violations(cli, tmp_path):
    (tmp_path / "zip.rules").write_text(f"// Zoë's\r\n{RULE}\r\n", "utf-16")
    result = cli("validate", "zips.csv", "--rules", "zip.rules", "-o", "out.csv", "--json")
    assert result.returncode == 1
    (check,) = json.loads(result.stdout)["checked"]["checks"]
    assert (check["passed"], check["failed"], check["first rows"]) == (1, 1, [2])
    assert (tmp_path / "out.csv").read_text().splitlines()[2] == "417,2134,1,Zip5,"


def test_fixing_writes_the_rows_and_the_log_and_passes(cli, tmp_path):
    fix = "Zip5: zip := INTFORMAT(zip, 5, 1)"
    result = cli("validate", "zips.csv", "-r", RULE, "--fix", fix, "-o", "o.xlsx", "--log", "l.csv")
    assert result.returncode == 0
    assert "After fixing: 0 of 2 rows fail." in result.stdout
    assert wb.read(tmp_path / "o.xlsx").to_numpy().tolist() == [
        ["00417", "02134"],
        ["417", "02134"],
    ]
    assert wb.read(tmp_path / "l.csv").loc[0, ["row", "before"]].tolist() == ["2", "2134"]


def test_rejected_line_fails_validation(cli, tmp_path):
    (tmp_path / "zips.csv").write_text("account;zip\n1;02134\n2;02134\n3;x;y\n")
    result = cli("validate", "zips.csv", "--rules", RULE)
    assert result.returncode == 1
    assert "Left out line 4" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rules", "A: zipp = ''"], "Did you mean 'zip'"),
        (["--rules", "missing.rules"], "no file"),
        (["--rules", RULE, "-o", "zips.csv"], "never overwritten"),
    ],
)
def test_invalid_arguments_print_error_and_exit_with_status_2(cli, tmp_path, arguments, message):
    result = cli("validate", "zips.csv", *arguments)
    assert result.returncode == 2
    assert message in result.stderr
    assert (tmp_path / "zips.csv").read_text() == ZIPS
