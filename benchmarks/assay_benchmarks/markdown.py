"""The comparison as Markdown."""

from __future__ import annotations

from assay_benchmarks.figures import Figure, Gap, Saved
from assay_benchmarks.outcome import Outcome, Table
from assay_benchmarks.parts import PARTS
from assay_benchmarks.targets import MISSED, Unit

NO_FIGURE = "-"


def _table(header: list[str], rows: list[list[str]], numbers: range) -> str:
    rule = "|".join("--:" if column in numbers else "---" for column in range(len(header)))
    lines = [
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |"
        for row in (header, *rows)
    ]
    return "\n".join([lines[0], f"|{rule}|", *lines[1:]])


def _cell(figure: Figure, unit: Unit) -> str:
    return NO_FIGURE if isinstance(figure, Gap) else unit(figure)


def _refusals(table: Table) -> list[str]:
    """A peer that was left out might have been the fastest, so the reader must see why."""
    figures = [figure for each, _ in table.columns.values() for figure in each.values()]
    reasons = dict.fromkeys(
        gap.reason for gap in figures if isinstance(gap, Gap) and gap.is_refusal
    )
    return [_table(["Left out"], [[reason] for reason in reasons], range(0))] if reasons else []


def _figures(table: Table) -> list[str]:
    """The table as Markdown blocks, or an empty list if it has no figures."""
    columns = table.columns.values()
    labels, _ = next(iter(columns))
    cells = {label: [_cell(each[label], unit) for each, unit in columns] for label in labels}
    if all(cell == NO_FIGURE for row in cells.values() for cell in row):
        return []
    rows = [[label, *row] for label, row in cells.items()]
    shown = _table(["Case", *table.columns], rows, range(1, len(columns) + 1))
    return [f"{table.title}:", shown, *_refusals(table)]


def _targets(outcomes: dict[str, Outcome]) -> str:
    rows = [
        [
            PARTS[part].title,
            verdict.what,
            verdict.target,
            verdict.figure or NO_FIGURE,
            f"**{verdict.status}**" if verdict.status == MISSED else verdict.status,
            verdict.remark,
        ]
        for part, outcome in outcomes.items()
        for verdict in outcome.verdicts
    ]
    return _table(["Where", "What", "Target", "Figure", "Verdict", "Remark"], rows, range(2, 4))


def _sources(saved: Saved) -> str:
    """Lists the runs, so that figures from different machines or days cannot pass for one run."""
    rows = []
    for name, results in saved.files.items():
        if isinstance(results, Gap):
            continue
        devices = "; ".join(f"{device.name} ({device.driver})" for device in results.devices)
        counts = [
            len(row.speed.process_medians) for device in results.devices for row in device.rows
        ]
        processes = min(filter(None, counts), default=0)
        facts = results.facts
        rows.append(
            [name, facts["started"], facts["host"], str(results.cores), str(processes), devices]
        )
    return _table(["Run", "Started", "Host", "Cores", "Processes", "Devices"], rows, range(3, 5))


def document(outcomes: dict[str, Outcome], saved: Saved, plotted: set[str]) -> str:
    blocks = ["## Targets", _targets(outcomes)]
    for part, outcome in outcomes.items():
        shown = [block for table in outcome.tables for block in _figures(table)]
        shown += [f"![{c.axis}]({c.name}.png)" for c in outcome.charts if c.name in plotted]
        blocks += [f"## {PARTS[part].title}", *shown] if shown else []
    return "\n\n".join([*blocks, "## Runs", _sources(saved)]) + "\n"
