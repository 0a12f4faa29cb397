"""`Script`: the code of "Copy as Python", which runs in a new interpreter without other names."""

import ast
import dataclasses
import tempfile
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from workbench.api.preprocessing import apply_preparation_steps
from workbench.api.results.provenance import get_provenance
from workbench.clustering.decisions import Decisions
from workbench.io.databases.location import is_url
from workbench.io.read import read_with_report
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.stage_registry import serialize_stage
from workbench.records.custom_comparison import CustomComparison
from workbench.scoring.model import Model
from workbench.utils.errors import WorkbenchError
from workbench.workspace.inputs.record_locations import open_owning_project
from workbench.workspace.snippets import format_python_string, generate_imports
from workbench.workspace.view_models.rule_preview import has_entries

if TYPE_CHECKING:
    from workbench.api.profiling.profile import Profile
    from workbench.api.project.project import Project
    from workbench.api.results.matches import Matches

MAX_LINE_LENGTH = 96
SNAPSHOT_COMMENT = "# This value exists only in memory. Its copy is deleted when the kernel stops."


class Code(str):
    """An expression, which `Script` inserts as it is."""


class Script:
    """Collects statements and their imports. `str(script)` is the code.

    A value is written as the calls that produce it, or else as a literal. A value that has
    neither, such as a DataFrame that was built in memory, is read from a temporary copy.
    """

    def __init__(self) -> None:
        self._imports = {"import workbench as wb"}
        self._lines: list[str] = []
        self._project: Project | None = None  # The one that the variable `project` holds.

    def __str__(self) -> str:
        return "\n".join([*sorted(self._imports), "", *self._lines]).strip()

    def add_lines(self, *lines: str) -> None:
        self._lines += lines

    def add_call(self, variable: str, function: str, /, *arguments: Any, **options: Any) -> Code:
        """Assign the result of calling `function` to `variable`, and return `variable`."""
        texts = [self._format_value(value, "value") for value in arguments]
        texts += [f"{name}={self._format_value(value, name)}" for name, value in options.items()]
        start = f"{variable} = {function}(" if variable else f"{function}("
        line = f"{start}{', '.join(texts)})"
        if len(line) > MAX_LINE_LENGTH:
            line = "".join([start, *(f"\n    {text}," for text in texts), "\n)"])
        self._lines.append(line)
        return Code(variable)

    def add_list(self, variable: str, items: Iterable[Iterable[Any]]) -> Code:
        """Define `variable` as a list of tuples, one to a line."""
        tuples = list(map(tuple, items))
        self._imports.update(generate_imports(tuples))
        self.add_lines(f"{variable} = [", *(f"    {item!r}," for item in tuples), "]")
        return Code(variable)

    def add_snapshot(self, variable: str, value: Any) -> Code:
        """Define `variable` by a copy of `value` in a directory that only this user can read."""
        with tempfile.NamedTemporaryFile(
            dir=_get_snapshot_directory().name, prefix=f"{variable}-", suffix=".pkl", delete=False
        ) as file:
            pd.to_pickle(value, file)
        self._imports.add("import pandas as pd")
        self.add_lines(SNAPSHOT_COMMENT)
        return self.add_call(variable, "pd.read_pickle", Path(file.name).as_posix())

    def add_table(self, variable: str, table: pd.DataFrame) -> Code:
        """Define `variable` as `table`: from its project, or from its file and fixes."""
        project = open_owning_project(table)
        if project is not None and project.table.equals(table):
            self._project = project
            self.add_call("project", "wb.Project", project.folder.resolve().as_posix())
            self.add_lines(f"{variable} = project.table")
            return Code(variable)
        provenance = get_provenance(table)
        if (replayed := _replay_provenance(provenance, table)) is None:
            return self.add_snapshot(variable, table)
        options, columns = replayed
        path = provenance["path"]
        self.add_call(
            variable, "wb.read", path if is_url(path) else Path(path).as_posix(), **options
        )
        for step in provenance["fixes"]:
            self.add_preparation_step(variable, step)
        if columns != list(table):
            self.add_lines(f"{variable} = {variable}[{list(table)!r}]")
        return Code(variable)

    def add_fixed_table(self, table: pd.DataFrame, steps: Iterable[Mapping[str, Any]]) -> None:
        """Define `table`, and `fixed` as that table after `steps`."""
        self.add_table("table", table)
        self.add_lines("fixed = table")
        for step in steps:
            self.add_lines("")
            self.add_preparation_step("fixed", step)

    def add_preparation_step(self, variable: str, step: Mapping[str, Any]) -> None:
        """Apply a step of `apply_preparation_steps` to the table `variable`."""
        if "mapping" in step:
            self.add_call(variable, "wb.apply_mapping", Code(variable), **step)
        elif "replacements" in step:
            arguments = Code(variable), step["column"], dict(step["replacements"])
            self.add_call(variable, "wb.replace_values", *arguments)
        else:
            self.add_rules(variable, step, "outcome")
            self.add_lines(f"{variable} = outcome.table")

    def add_rules(self, table_variable: str, step: Mapping[str, str], variable: str) -> None:
        """Run the checks of `step`, and assign the result of its fixes, if any, to `variable`."""
        names = [name for name in ("checks", "definitions") if step.get(name, "").strip()]
        names += ["fixes"] * has_entries(step.get("fixes", ""), "fixes")
        self.add_lines(*(f"{name} = {format_python_string(step[name])}" for name in names))
        options = {"definitions": Code("definitions")} if "definitions" in names else {}
        checked = self.add_call(
            "checked", "wb.validate", Code(table_variable), Code("checks"), **options
        )
        if "fixes" in names:
            self.add_call(variable, "wb.fix", checked, Code("fixes"), **options)

    def add_profile(self, variable: str, profile: Profile, table_variable: str) -> Code:
        """Define `variable` as `profile`, and `table_variable` as its rows if it has them."""
        if (profiled := profile._profiled_table) is None:
            return self.add_snapshot(variable, profile)
        table = self.add_table(table_variable, profiled.table)
        options = _get_changed_fields(profile.options, type(profile.options)())
        if "features" in options:
            options["features"] = sorted(options["features"])
        names = [summary.field.name for summary in profile.summaries]
        if names != list(map(str, profiled.table.columns)):
            options["fields"] = names
        return self.add_call(variable, "wb.profile", table, **options)

    def add_matches(self, variable: str, matches: Matches) -> Code:
        """Define `variable` as `matches`, from every setting that differs from its default."""
        table = self.add_table("table", matches.table)
        if (project := self._project) is not None and _has_project_scores(matches, project):
            self.add_call(variable, "project.matches.at", matches.threshold)
            if matches.decisions != project.matches.decisions:
                self.add_call(variable, f"{variable}.decide", matches.decisions)
            return Code(variable)
        return self.add_dedupe(variable, table, matches.settings, matches.threshold)

    def add_dedupe(
        self, variable: str, table: Code, config: MatchConfig, threshold: float | None = None
    ) -> Code:
        """Assign the result of `wb.dedupe` under `config` to `variable`."""
        options = _get_changed_fields(config, MatchConfig())
        options = {name: serialize_stage(value) for name, value in options.items()}
        if config.comparisons:
            options["comparisons"] = Code(_format_comparisons(config.comparisons))
        if config.decisions == Decisions():
            del options["decisions"]
        if threshold is not None:
            options["threshold"] = float(threshold)
        return self.add_call(variable, "wb.dedupe", table, **options)

    def _format_value(self, value: Any, name: str) -> str:
        if isinstance(value, Code):
            return value
        stored_model = None if self._project is None else self._project.model
        if isinstance(value, Model) and stored_model and stored_model.to_dict() == value.to_dict():
            return "project.model"
        if isinstance(value, Decisions):
            options = _get_changed_fields(value, Decisions())
            for key in options.keys() & {"answers", "held"}:
                options[key] = self.add_list(key, options[key])
            return self.add_call("decisions", "wb.Decisions", **options)
        return repr(value) if _is_literal(value) else self.add_snapshot(name, value)


@cache
def _get_snapshot_directory() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="workbench-")


def _format_comparisons(comparisons: Mapping[Any, CustomComparison]) -> str:
    """Return the source of the `comparisons` argument. A function appears under its name."""

    def format_comparison(comparison: CustomComparison) -> str:
        if not comparison.function:
            return repr(str(comparison))
        name = "your_function" if comparison.name == "lambda" else comparison.name
        return f"({name}, {', '.join(map(repr, comparison.thresholds))})"

    items = (f"{column!r}: {format_comparison(value)}" for column, value in comparisons.items())
    return f"{{{', '.join(items)}}}"


def _is_literal(value: Any) -> bool:
    try:
        return ast.literal_eval(repr(value)) == value
    except ValueError, SyntaxError:
        return False


def _get_changed_fields(value: Any, default: Any) -> dict[str, Any]:
    """Return the fields of the dataclass `value` whose `repr` differs from that in `default`."""
    return {
        field.name: getattr(value, field.name)
        for field in dataclasses.fields(value)
        if repr(getattr(value, field.name)) != repr(getattr(default, field.name))
    }


def _replay_provenance(
    provenance: Mapping[str, Any], table: pd.DataFrame
) -> tuple[dict[str, Any], list[Any]] | None:
    """Return the read options and the columns, if the recorded file and fixes give `table`.

    The check is needed because pandas keeps `attrs` when a table is filtered or edited.
    """
    detected_options: dict[str, Any] = {}
    for options in (detected_options, provenance["read"]) if provenance["path"] else ():
        try:
            original = read_with_report(provenance["path"], **options)[0]
            replayed = apply_preparation_steps(original, provenance["fixes"])
        except WorkbenchError:
            continue
        if set(table) <= set(replayed) and replayed[list(table)].equals(table):
            return options, list(replayed)
    return None


def _has_project_scores(matches: Matches, project: Project) -> bool:
    """Return whether the stored scores of `project` give the clusters of `matches`."""
    if matches.settings.scorer != project.matches.settings.scorer:
        return False
    stored = project.matches.decide(matches.decisions).at(matches.threshold)
    return stored.labels.equals(matches.labels)
