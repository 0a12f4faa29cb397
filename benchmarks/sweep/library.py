"""The public functions and their results, and the commands. They run in a scratch directory."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import workbench as wb
from benchmarks.sweep.tables import SweepTable
from benchmarks.sweep.timer import SweepTimer
from workbench import cli


def build_rules(table: SweepTable) -> tuple[str, str]:
    """Return a check and its fix."""
    return (
        f"Upper: {table.name} = UPPER({table.name})",
        f"Upper: {table.name} := UPPER({table.name})",
    )


def build_directive(table: SweepTable) -> str:
    return f"{table.name}%1" + (f";{table.address};&zip" if table.address else "")


def sweep_tables(table: SweepTable, timer: SweepTimer) -> None:
    frame, column = table.frame, table.frame[table.name]
    for suffix in ("csv", "parquet", "xlsx"):
        timer(f"write {suffix}", partial(wb.write, frame, f"table.{suffix}"))
        timer(f"read {suffix}", partial(wb.read, f"table.{suffix}"))
    database = wb.Database("table.sqlite", "records")
    timer("write Database", partial(wb.write, frame, database))
    timer("read Database", partial(wb.read, database))
    profile = timer("profile", partial(wb.profile, frame))
    timer.read_attributes(profile, "table alerts rules")
    timer("Profile.to_html", profile.to_html)
    timer("Profile.compare", partial(profile.compare, profile))
    for function in (wb.best_structure, wb.cardinality, wb.benford):
        timer(function.__name__, partial(function, frame))
    checks, fixes = build_rules(table)
    timer("fix", partial(wb.fix, timer("validate", partial(wb.validate, frame, checks)), fixes))
    values = timer("cluster_values", partial(wb.cluster_values, column))
    timer("replace_values", partial(wb.replace_values, frame, table.name, values))
    timer("levenshtein", partial(wb.levenshtein, column, column.shift()))
    timer("find_records", partial(wb.find_records, frame, {table.name: column.dropna().iloc[0]}))
    timer("suggest_mapping", partial(wb.suggest_mapping, list(frame)), "rows")
    timer("apply_mapping", partial(wb.apply_mapping, frame, {table.name: "title"}))
    timer("remember_mapping", partial(wb.remember_mapping, {table.name: "a"}, "map.json"), "rows")
    for function in (wb.normalize_addresses, wb.split_addresses) if table.address else ():
        timer(function.__name__, partial(function, frame[table.address]))


def sweep_dedupe(table: SweepTable, timer: SweepTimer) -> None:
    frame = table.frame
    matches = timer("dedupe", partial(wb.dedupe, frame))
    timer.read_attributes(matches, "labels labelled crosswalk summary notes pairs clusters chains")
    largest = int(matches.labels.mode()[0])
    timer("Matches.members", partial(matches.members, largest), "rows")
    timer("Matches.links", partial(matches.links, largest), "rows")
    timer("Matches.explain", partial(matches.explain, 0, 1), "rows")
    timer("Matches.at", lambda: matches.at(0.9).summary)
    timer("Matches.decide", partial(matches.decide, wb.Decisions(same=[(0, 1)])))
    timer("Matches.decide by rule", partial(matches.decide, wb.Decisions(always=table.name)))
    timer("Matches.with_model", partial(matches.with_model, matches.model))
    for method in (matches.histogram, matches.near, matches.golden, matches.households):
        timer(f"Matches.{method.__name__}", method)
    for method in (matches.evaluate, matches.curve):
        timer(f"Matches.{method.__name__}", partial(method, table.truth))
    timer("Matches.export", partial(matches.export, "result.csv"))
    timer("Recipe.run", partial(timer("Matches.recipe", lambda: matches.recipe).run, frame))
    review = timer("Review", partial(wb.Review, matches))
    if question := timer("Review.next", review.next):
        timer("Review.answer", partial(review.answer, question.left, question.right, "same"))
        timer("Review.next after an answer", review.next)
        timer("Review.undo", review.undo)
    for method in (review.queue, review.sample, review.estimate):
        timer(f"Review.{method.__name__}", method)
    timer("dedupe of sources", partial(wb.dedupe, [frame[::2], frame[1::2]]))
    timer("dedupe by a measure", partial(wb.dedupe, frame, comparisons={table.name: "ratio"}))
    timer("suggest", partial(wb.suggest, frame, matches=matches))


def sweep_linkage(table: SweepTable, timer: SweepTimer) -> None:
    frame, left, right = table.frame, table.frame[::2], table.frame[1::2]
    links = timer("link", partial(wb.link, left, right))
    timer.read_attributes(links, "pairs review joined summary notes")
    timer("Links.explain", partial(links.explain, 0, 1), "rows")
    timer("Links.decide", partial(links.decide, [(0, 1)]))
    timer("Links.at", lambda: links.at(0.9).summary)
    timer("Links.export", partial(links.export, "links.csv"))
    timer("Review of links", lambda: wb.Review(links).next())
    directive = build_directive(table)
    timer("estimate_index", partial(wb.estimate_index, frame, directive))
    index = timer("build_index", partial(wb.build_index, frame, directive, id=None))
    timer.read_attributes(index, "clusters summary")
    timer("NeighborhoodIndex.search", partial(index.search, frame[:3], limit=20), "rows")
    timer("NeighborhoodIndex.save", partial(index.save, "index"))
    timer("load_index", partial(wb.load_index, "index"))
    if table.address:
        options = {"address": table.address, **table.locality}
        result = timer("masterize", partial(wb.masterize, frame, name=table.name, **options))
        timer.read_attributes(result, "masters crosswalk report")
        timer("Masterized.at", partial(result.at, thresholds=0.9))
        timer("match_canonical", partial(wb.match_canonical, left, right, **options))


def sweep_project(table: SweepTable, timer: SweepTimer) -> None:
    frame, project = table.frame, wb.Project("project")
    timer("Project.add", partial(project.add, frame[20:], source="first"))
    timer("Project.preview 20 rows", partial(project.preview, frame[:20], source="second"))
    timer("Project.add 20 rows", partial(project.add, frame[:20], source="second"))
    timer("Project", lambda: len(wb.Project("project")))
    timer.read_attributes(project, "table crosswalk masters matches history summary recipe")
    records, entity_id = project.table.index[:2], int(project.labels.iloc[0])
    timer("Project.members", partial(project.members, entity_id), "rows")
    timer("Project.together", partial(project.together, *records))
    timer("Project.pin", partial(project.pin, entity_id, table.name, "x"), "rows")
    timer("Project.commit", partial(project.commit, 0.9))
    for method in (project.undo, project.redo):
        timer(f"Project.{method.__name__}", method)
    timer("Project.export", partial(project.export, "masters.csv"))
    timer("Project.remove", partial(project.remove, "second"))


def sweep_commands(table: SweepTable, timer: SweepTimer) -> None:
    """Run the commands in this process, so that start-up does not hide their growth."""

    def run_command(*arguments: str) -> None:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            cli.app(list(arguments), standalone_mode=False)

    cli.load_commands()
    for name, frame in {"a.csv": table.frame[::2], "b.csv": table.frame[1::2]}.items():
        wb.write(frame, name)
    Path("checks.txt").write_text(build_rules(table)[0], encoding="utf-8")
    for arguments in (
        ("profile", "a.csv", "-o", "profile.html"),
        ("validate", "a.csv", "--rules", "checks.txt"),
        ("values", "a.csv", table.name),
        ("dedupe", "a.csv", "-o", "clusters.csv", "--golden", "golden.csv", "--recipe", "r.toml"),
        ("run", "r.toml"),
        ("link", "a.csv", "b.csv", "-o", "linked.csv"),
        ("index", "a.csv", "--directive", build_directive(table), "-o", "saved"),
        ("search", "saved", f"{table.name}=smith"),
        ("add", "stored", "a.csv", "--source", "a"),
        ("set-rules", "stored", "--never", table.name),
        ("master", "stored", "-o", "masters.csv"),
        ("purge", "stored", "a", "--yes"),
    ):
        timer(f"workbench {arguments[0]}", partial(run_command, *arguments))
