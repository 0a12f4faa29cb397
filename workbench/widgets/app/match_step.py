"""The Match step, which combines the threshold tuner, the cluster explorer and downloads."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import ClassVar

import ipywidgets as w

from workbench.api.project.results import Change
from workbench.api.results.matches import Matches
from workbench.evaluation.reliability import NEEDS_REVIEW
from workbench.io.write import write_table
from workbench.utils.formatting import format_truncated_list
from workbench.widgets.app.host import WorkflowHost
from workbench.widgets.app.settings_section import SettingsSection
from workbench.widgets.app.step import DIRECTIVE_EDITED_KEY, SOURCE_KEY
from workbench.widgets.components import markup, record_preview
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_row,
    set_visible,
)
from workbench.widgets.components.diagnostics import RemedyControls
from workbench.widgets.components.notice import Notice
from workbench.widgets.components.panel import Panel
from workbench.widgets.load.upload import ChunkedUpload
from workbench.widgets.match.explorer import ClusterExplorer
from workbench.widgets.match.tuner import ThresholdTuner
from workbench.workspace.script import Script
from workbench.workspace.view_models.rule_preview import has_entries
from workbench.workspace.workspace import Workspace, get_draft_key

SCORING_OPTIONS = {"Learned weights": False, "Points that I set": True}
MAX_POINTS_FIELDS = 7


class MatchStep(Panel):
    """The threshold tuner above the cluster explorer, for the sources of `workspace`."""

    remedy_controls: ClassVar[RemedyControls] = {
        "fields": "in the Load step",
        "exclude": "in the Load step",
        "directive": "in the Directive step",
        "comparisons": "under Comparisons and rules",
        "always": "under Comparisons and rules",
        "scorer": "in the Scoring menu",
        "threshold": "with the Threshold slider",
    }

    def __init__(self, host: WorkflowHost, workspace: Workspace) -> None:
        super().__init__("Match")
        self.add_class("wb-with-actions")
        self._host, self.workspace = host, workspace
        self.read_notice, self.draft_notice = Notice(self), Notice(self)
        upload = ChunkedUpload(
            host, host.root_directory.uploads_directory, host.open_source, compact=True
        )
        host.on(browse_button := create_button("Open…"), host.show_file_picker)
        self.explorer = ClusterExplorer(project=workspace.project)
        self.tuner = ThresholdTuner(on_pair=self.explorer.compare_by_position)
        self.tuner.entity.on_fields = self._change_fields
        self.tuner.header.title = self.explorer.header.title = ""
        self.scoring = w.Dropdown(description="Scoring", options=SCORING_OPTIONS)
        self.csv_button, excel_button = (
            create_button("Download CSV", "primary"),
            create_button("Download Excel"),
        )
        self.keep_button = create_button(
            "Keep this threshold", "quiet", tooltip="Use it for the master list now"
        )
        set_visible(self.keep_button, False)
        self._notes = HtmlText()
        self.on(self.csv_button, partial(self._download_clusters, "csv"))
        self.on(excel_button, partial(self._download_clusters, "xlsx"))
        self.on(self.keep_button, self._commit_threshold)
        self.on(self.scoring, self._change_scoring)
        # Registered without `wrap_handler`, which would clear the triggering action's banner.
        self.tuner.observe(
            lambda _: self._call_with_error_handling(self._on_tuner_result), "result"
        )
        self.explorer.observe(
            lambda _: self._call_with_error_handling(self._on_explorer_matches), "matches"
        )
        self.settings = SettingsSection(self, host, workspace.project)
        actions = create_row(
            self.keep_button,
            self.settings.toggle_button,
            create_row(upload, browse_button),
            excel_button,
            self.csv_button,
            css="wb-beside-title wb-centred",
        )
        self.tuner.actions.children = [
            add_css_classes(self.scoring, "wb-inline"),
        ]
        self.show(
            actions,
            self.read_notice,
            self.draft_notice,
            self.settings.view,
            self.tuner,
            self.explorer,
            self._notes,
        )

    @property
    def matches(self) -> Matches:
        """The displayed result."""
        return self.explorer.matches

    def set_result(self, matches: Matches) -> None:
        workspace = self.workspace
        sources = workspace.sources
        self.header.title = (
            workspace.name if len(sources) == 1 else format_truncated_list(sources, 3)
        )
        sample_subtitle = "A built-in sample. Try it, or open a file of your own."
        self.header.subtitle = sample_subtitle if workspace.is_sample else "Saved as you go."
        if directive := workspace.project.directive:
            self.header.subtitle = f"Only rows linked by {' or '.join(directive)} are compared."
        with self.suppress_events():
            self.scoring.value = matches.settings.scorer is not None
            self.settings.show(matches)
        diagnostics = matches.diagnostics
        self._notes.show(
            markup.render_notes(map(self.format_diagnostic, diagnostics), "Notes on this match")
        )
        self._show_read_warnings()
        self._show_unapplied_drafts()
        self.explorer.matches = matches
        self._update_keep_button()
        warning = next((note for note in diagnostics if note.code == NEEDS_REVIEW), "")
        actions = {"Go to Review": partial(self._host.go_to_step, "Review")}
        can_review = warning and "Review" in self._host.steps
        self.show_message(self.format_diagnostic(warning), "warn", actions if can_review else None)

    def _show_read_warnings(self) -> None:
        """State what the latest file of each source did not contribute."""
        origins = {spec.source: spec.origin for spec in self.workspace.list_imports()}
        warnings = {
            source: " ".join([f"{Path(origin['path'] or source).name}:", *origin["warnings"]])
            for source, origin in origins.items()
            if origin.get("warnings")
        }
        actions = {
            "See how it was read": partial(self._show_source, "Load", next(iter(warnings), ""))
        }
        self.read_notice.show(" ".join(warnings.values()), "warn", actions)

    def _show_unapplied_drafts(self) -> None:
        view, texts = self.workspace.view, []
        actions: dict[str, Callable[[], object]] = {}
        for source in self.workspace.sources if "Fix" in self._host.steps else ():
            if has_entries(view.get_value(get_draft_key("fixes", source), ""), "fixes"):
                texts.append(f"Some fixes of {source!r} are not applied yet.")
                actions.setdefault("Go to Fix", partial(self._show_source, "Fix", source))
        if "Directive" in self._host.steps and view.get_value(DIRECTIVE_EDITED_KEY):
            texts.append("The directive that you edited is not in use yet.")
            actions["Go to Directive"] = partial(self._host.go_to_step, "Directive")
        self.draft_notice.show(" ".join(texts), "warn", actions)

    def _show_source(self, step: str, source: str) -> None:
        self.workspace.view.save(**{SOURCE_KEY: source})
        self._host.go_to_step(step)

    def _change_fields(self, fields: dict[Hashable, str]) -> None:
        roles = self.matches.roles
        changes = {str(name): fields.get(name) for name in fields.keys() ^ roles.keys()}
        self._host.run_change("Matching", partial(self.workspace.change_column_roles, changes))
        self._host.go_to_step("Match")

    @property
    def code(self) -> str:
        self.wait_for_jobs()
        script = Script()
        script.add_matches("matches", self.matches)
        script.add_lines(f"wb.write(matches.labelled, {self._build_file_name('csv')!r})")
        return str(script)

    def _on_tuner_result(self) -> None:
        matches = self.explorer.matches = self.tuner.result
        self.workspace.tuning.stage_settings(matches.settings.scorer, matches.threshold)
        save_view = self.workspace.view.save
        self.run_job("Saving", save_view, lambda _: None, key="save", delay=0.1, cancellable=False)
        self._update_keep_button()

    def _on_explorer_matches(self) -> None:
        if self.explorer.matches is not self.tuner.result:
            self.tuner.set_result(self.explorer.matches, self.workspace.truth_column)

    def _update_keep_button(self) -> None:
        self.keep_button.description = (
            "Keep these points" if self.scoring.value else "Keep this threshold"
        )
        set_visible(self.keep_button, self.workspace.tuning.pending)

    def _change_scoring(self) -> None:
        ranked_columns = record_preview.rank_display_columns(self.matches.roles)
        columns = list(map(str, ranked_columns[:MAX_POINTS_FIELDS])) if self.scoring.value else None
        self.tuner.cancel_jobs()
        self._host.run_change("Scoring", partial(self.workspace.tuning.select_points, columns))
        self._host.go_to_step("Match")

    def _commit_threshold(self) -> None:
        def handle_result(change: Change) -> None:
            self._update_keep_button()
            self.show_message(f"The master list follows what you tuned. {change!r}", "good")

        commit = partial(
            self._host.run_change, "Saving", self.workspace.tuning.commit, handle_result
        )
        self.run_when_idle("keep", commit)

    def _build_file_name(self, suffix: str) -> str:
        return f"{self.workspace.name.partition('.')[0] or 'table'}_clusters.{suffix}"

    def _download_clusters(self, suffix: str) -> None:
        def start_download(suffix: str, exact: bool = False) -> None:
            build_table = partial(self.workspace.build_labelled_table, self.matches)
            self.download(
                self._build_file_name(suffix),
                lambda path: write_table(build_table(), path, exact=exact),
            )

        self.offer_remedy(
            "exact",
            {
                "Download as Excel": lambda _: start_download("xlsx"),
                "Download unescaped": lambda _: start_download(suffix, exact=True),
            },
        )
        self.run_when_idle("download", partial(start_download, suffix))
