"""`Recipe`: the inputs, settings and decisions that reproduce a result, as one TOML file."""

import os
from collections.abc import Hashable, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from workbench.api.dispatch import import_backend, is_distributed
from workbench.api.project.incoming import ImportRequest
from workbench.api.project.recipe_sections import (
    parse_settings,
    prepare_input,
    serialize_decisions,
    serialize_row,
    serialize_settings,
)
from workbench.api.project.recipe_sources import prepare_sources, serialize_sources
from workbench.api.project.sources import ProjectSources
from workbench.api.results.export import export_matches
from workbench.api.results.matches import Matches, compute_matches
from workbench.api.results.provenance import get_provenance
from workbench.clustering.decisions import Decisions, normalize_label
from workbench.households.columns import HouseholdOptions, parse_household_options
from workbench.io.databases.location import Database, has_secrets, is_url
from workbench.io.lineage import get_input_paths, track_inputs
from workbench.io.read import PathLike, read_text
from workbench.io.write import WriteReport, write_atomically
from workbench.project import views
from workbench.project.regions import ClusteringRegion
from workbench.project.row_references import RowReferences
from workbench.project.snapshot import ANSWERS
from workbench.project.source_log import list_imports
from workbench.project.state import ProjectState
from workbench.project.storage.recipe_format import (
    MAX_RECIPE_BYTES,
    RECIPE_FORMAT_VERSION,
    drop_empty_settings,
    format_recipe,
    parse_recipe,
)
from workbench.project.transaction import MatchOverrides
from workbench.standardize.text_conversion import to_text
from workbench.survivorship.rules import parse_golden_rules
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchError


@track_inputs(lambda self: [self._table, *self.inputs])
class Recipe:
    """The result of `Matches.recipe`, `Project.recipe` or `Recipe.load`. It contains no code."""

    def __init__(self, document: dict[str, Any], table: pd.DataFrame | None = None) -> None:
        self._document, self._table = document, table

    @classmethod
    def load(cls, path: PathLike) -> Recipe:
        """Read a recipe. Relative paths in it are resolved against its directory.

        Parameters
        ----------
        path : str or PathLike
            The path of the file.

        Returns
        -------
        Recipe
        """
        file = Path(path).expanduser()
        if not file.is_file() or file.stat().st_size > MAX_RECIPE_BYTES:
            raise WorkbenchError(f"Cannot read {path}: there is no such file, or it is too large.")
        text = read_text(file)
        try:
            document = parse_recipe(text)
        except WorkbenchError as error:
            raise WorkbenchError(f"Cannot read the recipe {path}: {error}") from None
        for entry in document.get("input", ()):
            if is_url(entry.get("path")):
                if has_secrets(Database(entry["path"])):
                    raise WorkbenchError(
                        f"Cannot read the recipe {path}: a URL in it has a password. Remove that, "
                        "and set it in PGPASSWORD or in ~/.pgpass."
                    )
            elif "path" in entry:
                entry["path"] = os.path.normpath(file.resolve().parent / entry["path"])
        return cls(document)

    def save(self, path: PathLike) -> Path:
        """Write the recipe as TOML, with paths relative to its directory.

        Parameters
        ----------
        path : str or PathLike
            The path of the file.

        Returns
        -------
        Path
        """
        document, target = deepcopy(self._document), Path(path).expanduser()
        directory = target.resolve().parent
        for entry in document.get("input", ()):
            if "path" in entry and Path(entry["path"]).anchor == directory.anchor:
                entry["path"] = Path(os.path.relpath(entry["path"], directory)).as_posix()
        text = format_recipe(document)
        with write_atomically(
            target, protect=[*self.inputs, *get_input_paths(self)]
        ) as temporary_path:
            temporary_path.write_text(text, encoding="utf-8", newline="\n")
        return target

    @property
    def text(self) -> str:
        """The recipe as TOML."""
        return format_recipe(self._document)

    @property
    def inputs(self) -> list[Path]:
        """The paths of the input files."""
        paths = [entry["path"] for entry in self._document.get("input", ()) if "path" in entry]
        return [Path(path) for path in paths if not is_url(path)]

    def with_golden(self, rules: Any = None, pins: Mapping[Any, Any] | None = None) -> Recipe:
        """Return the recipe with these golden rules and pins, as `Matches.golden` takes them.

        Parameters
        ----------
        rules : mapping or list, optional
            Golden rules, as in `Matches.golden`.
        pins : mapping, optional
            The value for each (row label, column).

        Returns
        -------
        Recipe
        """
        labels = [row for row, _ in pins or {}]
        references: dict[Hashable, Any] = {label: label for label in labels}
        checksums = dict(self._document.get("row_checksums", {}))
        if self._table is not None:
            references, pin_checksums = RowReferences(self._table).build_references(labels)
            checksums |= pin_checksums
        pin_entries = [
            drop_empty_settings(
                {"row": serialize_row(references[row]), "column": column, "value": to_text(value)}
            )
            for (row, column), value in (pins or {}).items()
        ]
        golden = drop_empty_settings(
            {"rules": [rule.to_dict() for rule in parse_golden_rules(rules)], "pins": pin_entries}
        )
        document = self._document | {"golden": golden, "row_checksums": checksums}
        # These tables are significant even if they are empty.
        markers = {key: document[key] for key in ("stacking", "households") if key in document}
        return Recipe(drop_empty_settings(document) | markers, self._table)

    def with_households(self, **options: Any) -> Recipe:
        """Return a recipe whose `export` also writes households.

        Parameters
        ----------
        options : The arguments of `Matches.households`.

        Returns
        -------
        Recipe
        """
        section = (parse_household_options(options) or HouseholdOptions()).to_dict()
        return Recipe(self._document | {"households": section}, self._table)

    def run(self, table: Any = None, *, client: Any = None) -> Matches:
        """Match the recipe's file, or another file or DataFrame that has the same columns.

        With a Dask `client` or DataFrame, it runs on the cluster.

        Parameters
        ----------
        table : DataFrame or path, optional
            A replacement for the recipe's input. For several sources, a list with one table for
            each, or a mapping from some source names to tables.
        client : distributed.Client, optional
            The Dask client to run on.

        Returns
        -------
        Matches
        """
        if is_distributed(client, table):
            return import_backend("recipe").run_recipe(self, table, client)
        inputs = self._document.get("input") or [{}]
        diagnostics: list[Diagnostic] = []
        if "stacking" in self._document:
            stacked = prepare_sources(self._document, table, diagnostics)
            decisions = self._resolve_decisions(stacked.table, diagnostics)
            config, threshold = parse_settings(self._document, decisions)
            config = stacked.adapt_config(config)
            matches = compute_matches(stacked.table, config, threshold, build_recipe)
        elif len(inputs) > 1 or "source" in inputs[0]:
            if table is not None:
                raise WorkbenchError(
                    "A project's recipe reads its own files. To match another table, add it to "
                    "the project."
                )
            matches = self._match_sources(inputs, diagnostics)
            matches = matches.decide(self._resolve_decisions(matches.table, diagnostics))
        else:
            frame = prepare_input(inputs[0], table, diagnostics)
            decisions = self._resolve_decisions(frame, diagnostics)
            config, threshold = parse_settings(self._document, decisions)
            matches = compute_matches(frame, config, threshold, build_recipe)
        pin_count = len(self._document.get("golden", {}).get("pins", ()))
        if dropped_count := pin_count - len(self.pins(matches)):
            message = f"Left out {dropped_count:,} of the pins: their rows have changed or gone."
            diagnostics.append(Diagnostic("pins_dropped", message, "warning"))
        run = replace(matches.run, diagnostics=(*diagnostics, *matches.run.diagnostics))
        return Matches(matches.table, run, matches.settings, build_recipe, matches.threshold)

    def _match_sources(
        self, inputs: list[dict[str, Any]], diagnostics: list[Diagnostic]
    ) -> Matches:
        config, threshold = parse_settings(self._document)
        overrides = MatchOverrides.from_config(config, threshold)
        with TemporaryDirectory() as directory:
            project = ProjectSources(directory, build_recipe)
            for entry in inputs:
                # Fixes that were written for other headers are applied by the import itself.
                known_headers = entry.get("headers")
                input_spec = entry | {"fixes": []} if known_headers else entry
                frame = prepare_input(input_spec, None, diagnostics)
                request = ImportRequest(
                    project._resolve_source_name(entry.get("source"), frame),
                    entry.get("id"),
                    {name: column or None for name, column in entry.get("columns", {}).items()},
                    entry.get("fixes") if known_headers else [],
                    entry.get("replace", False),
                    entry.get("skip_bad_ids", False),
                    known_headers,
                )
                project._import_table(
                    frame, request, overrides if entry is inputs[-1] else MatchOverrides()
                )
            return project.matches

    def _resolve_row_labels(self, table: pd.DataFrame, rows: Iterable[Any]) -> dict[Any, Hashable]:
        """Return a mapping from each of the stored `rows` that `table` has to its label."""
        requested = [normalize_label(row) for row in rows]
        if table.index.nlevels == 2 and not all(isinstance(row, int) for row in requested):
            pairs = [row for row in requested if isinstance(row, tuple)]
            is_found = table.index.get_indexer(pairs) >= 0
            return {row: row for row, is_present in zip(pairs, is_found, strict=True) if is_present}
        numbers = [row for row in requested if isinstance(row, int)]
        return RowReferences(table).resolve_references(
            numbers, self._document.get("row_checksums", {})
        )

    def _resolve_decisions(self, table: pd.DataFrame, diagnostics: list[Diagnostic]) -> Decisions:
        stored = Decisions(**self._document.get("decisions", {}))
        pairs = [*(answer[:2] for answer in stored.answers), *stored.held]
        labels = self._resolve_row_labels(table, [row for pair in pairs for row in pair])
        answers = [
            (labels[a], labels[b], verdict)
            for a, b, verdict in stored.answers
            if {a, b} <= labels.keys()
        ]
        held = [(labels[a], labels[b]) for a, b in stored.held if {a, b} <= labels.keys()]
        if dropped_count := len(stored.answers) - len(answers):
            message = (
                f"Left out {dropped_count:,} of the decisions: their rows have changed or gone."
            )
            diagnostics.append(Diagnostic("decisions_dropped", message, "warning"))
        return Decisions(answers=answers, held=held, **stored.rules)

    @property
    def rules(self) -> list[dict[str, Any]]:
        """The golden rules."""
        return deepcopy(self._document.get("golden", {}).get("rules", []))

    def pins(self, matches: Matches) -> dict[tuple[Hashable, Hashable], Any]:
        """Return the pins, on the rows of a result of `run`.

        Parameters
        ----------
        matches : Matches
            A result of `run`.

        Returns
        -------
        dict[tuple[Hashable, Hashable], Any]
        """
        pin_entries = self._document.get("golden", {}).get("pins", ())
        labels = self._resolve_row_labels(matches.table, [pin["row"] for pin in pin_entries])
        return {
            (labels[row], pin["column"]): pin.get("value")
            for pin in pin_entries
            if (row := normalize_label(pin["row"])) in labels
        }

    def golden(self, matches: Matches) -> pd.DataFrame:
        """Return the golden records of a result of `run`, under the recipe's rules and pins.

        Parameters
        ----------
        matches : Matches
            A result of `run`.

        Returns
        -------
        pd.DataFrame
        """
        if is_distributed(None, matches):
            return matches.golden(self.rules)
        return matches.golden(self.rules, pins=self.pins(matches))

    def export(self, matches: Matches, path: PathLike, *, exact: bool = False) -> WriteReport:
        """Export as `Matches.export` does, under the recipe's golden rules and pins.

        Parameters
        ----------
        matches : Matches
            A result of `run`.
        path : str or PathLike
            The path of the file.
        exact : bool
            As in `Matches.export`.

        Returns
        -------
        WriteReport
        """
        if is_distributed(None, matches):
            return import_backend("recipe").export(self, matches, path)
        pins, section = self.pins(matches), self._document.get("households")
        households = None if section is None else HouseholdOptions.from_dict(section)
        return export_matches(
            matches,
            path,
            rules=self.rules,
            pins=pins,
            households=households,
            exact=exact,
            protect=self.inputs,
        )

    def __repr__(self) -> str:
        return f"<Recipe for {', '.join(path.name for path in self.inputs) or 'a table'}>"

    def _repr_html_(self) -> str:
        summary = {
            key: section
            for key, section in self._document.items()
            if key not in ("model", "row_checksums")
        }
        text = escape(format_recipe(summary)[:5000])
        return f'<pre class="tex2jax_ignore mathjax_ignore">{text}</pre>'


def build_recipe(matches: Matches) -> Recipe:
    """Return the recipe that reproduces `matches`."""
    table, decisions, references = matches.table, matches.decisions, RowReferences(matches.table)
    pairs = [*(answer[:2] for answer in decisions.answers), *decisions.held]
    numbers, checksums = references.build_references(row for pair in pairs for row in pair)
    document = {
        "format": RECIPE_FORMAT_VERSION,
        "input": [
            drop_empty_settings(
                get_provenance(table) | {"use": list(table), "checksum": references.checksum}
            )
        ],
        "matching": serialize_settings(matches.settings, table.columns, matches.threshold),
        "decisions": serialize_decisions(decisions, numbers),
        "row_checksums": checksums,
        "model": matches.model.to_dict(frequencies=True),
        **serialize_sources(table, references.checksum),
    }
    return Recipe(drop_empty_settings(document), table)


def _build_input_section(origin: dict[str, Any]) -> dict[str, Any]:
    keys = ["source", "path", "read", "fixes", "id", "replace", "skip_bad_ids"]
    keys.append("headers" if "headers" in origin else "checksum")
    section = {key: deepcopy(origin.get(key)) for key in keys}
    section["columns"] = {name: column or "" for name, column in origin["columns"].items()}
    return drop_empty_settings(section | {"use": list(origin["columns"])})


def build_project_recipe(state: ProjectState) -> Recipe:
    """Return a project's recipe: its imports in order, with the current settings."""
    snapshot, config = state.snapshot, state.snapshot.config
    sections: dict[Any, dict[str, Any]] = {}
    for entry, origin in list_imports(state):
        # A file that was imported again no longer holds its earlier contents.
        selection = [origin["read"].get(name) for name in ("sheet", "table", "query", "parameters")]
        key = origin["source"], origin["path"] or entry.version, repr(selection)
        sections.pop(key, None)
        sections[key] = _build_input_section(origin)
    inputs = list(sections.values())
    held = ClusteringRegion(snapshot, snapshot.get_live_rows()).build_decisions().held
    answers = snapshot.get_answers(snapshot.annotation_tables[ANSWERS])
    document = {
        "format": RECIPE_FORMAT_VERSION,
        "input": inputs,
        "matching": serialize_settings(config.to_match_config(), config.columns, config.threshold),
        "decisions": serialize_decisions(
            Decisions(answers=answers, held=held, **config.standing_rules), {}
        ),
        "model": config.model and config.model.to_dict(frequencies=True),
    }
    if config.households is not None:
        document["households"] = dict(config.households)
    return Recipe(document).with_golden(
        views.get_golden_rules(state), views.get_pins_by_record(state)
    )
