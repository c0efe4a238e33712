"""Say what is understood of a matrix and its sample sheet, and what was dropped or repaired."""

import argparse
import json
from collections import Counter
from typing import Any

from hdlss.cli._options import add_input_options, collect_input_options

_SCALES = {
    "counts": "counts (to be normalised for depth and logged)",
    "intensities": "intensities (to be normalised and logged)",
    "log": "log (not to be logged again)",
    "ct": "ct (cycles of a qPCR, to be negated)",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, with every id")


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from hdlss.data.readers import read_dataset
    from hdlss.data.scale import detect_scale

    data = read_dataset(**collect_input_options(args))
    is_missing = np.isnan(data.values)
    missing_count = int(np.count_nonzero(is_missing))
    counts = {role: dict(sorted(Counter(cells).items())) for role, cells in data.columns.items()}
    summary = {
        "samples": data.samples,
        "genes": data.genes,
        "classes": counts.get("label", {}),
        "groups": counts.get("group", {}),
        "batches": counts.get("batch", {}),
        "missing": missing_count,
        "mean": float(data.values.mean(where=~is_missing if missing_count else True)),
        "min": float(np.nanmin(data.values)),
        "max": float(np.nanmax(data.values)),
        "scale": data.scale or detect_scale(data.values),
        "notes": data.notes,
    }
    print(json.dumps(summary) if args.json else _format_summary(summary))


def _format_summary(summary: dict[str, Any]) -> str:
    from hdlss.utils.text_format import format_quoted_list, quote_text

    lines = {
        key: f"{len(summary[key]):,}: {format_quoted_list(summary[key], 3)}"
        for key in ("samples", "genes")
    }
    for key in ("classes", "groups", "batches"):
        if counts := summary[key]:
            shown = [f"{quote_text(name)} ({count:,})" for name, count in counts.items()][:12]
            more = ", ..." if len(counts) > 12 else ""
            lines[key] = f"{len(counts):,}: {', '.join(shown)}{more}"
    lines["values"] = "{min:.6g} to {max:.6g}, mean {mean:.6g}, {missing:,} missing".format(
        **summary
    )
    lines["scale"] = _SCALES[summary["scale"]]
    table = [f"{key.capitalize():9}{text}" for key, text in lines.items()]
    notes = [f"- {note}" for note in summary["notes"]]
    return "\n".join([*table, "", "Notes", *notes] if notes else table)
