"""The measurements as Markdown: the summary, the cases where we are slower, and every table."""

from collections import Counter
from statistics import geometric_mean

from tests.benchmarks.timing import format_duration

PEER_TIME_THRESHOLD = 0.02
"""The summary also has the least speed-up among the cases where the peer takes more seconds."""


def compute_speedup(row):
    return row.peer_seconds / row.seconds


def format_speedup(ratio, is_lower_bound):
    """Format `ratio` with two significant digits or more. A ratio below 1 never prints as 1."""
    if ratio < 1:
        ratio = min(ratio, 0.99)
    digits = f"{ratio:,.0f}" if ratio >= 9.95 else f"{ratio:#.2g}"
    return f"{'> ' if is_lower_bound else ''}{digits}×"


def format_table(records):
    """Format `records`, which map column titles to text."""
    titles = list(dict.fromkeys(title for record in records for title in record))
    lines = [titles, ["---"] * len(titles)]
    lines += [[record.get(title, "") for title in titles] for record in records]
    escaped_lines = (" | ".join(cell.replace("|", r"\|") for cell in line) for line in lines)
    return "\n".join(f"| {line} |" for line in escaped_lines) if records else "None."


def format_cells(row):
    """Return the text of each cell of the measurement `row`, by column title."""
    cells = {"Case": row.case}
    if row.seconds is not None:
        cells["Time"] = format_duration(row.seconds)
    if row.peer_seconds:
        cells["Peer"] = row.peer
        cells["Its time"] = ("> " if row.peer_timed_out else "") + format_duration(row.peer_seconds)
        cells["Speed-up"] = format_speedup(compute_speedup(row), row.peer_timed_out)
        if compute_speedup(row) < 1:
            cells["Speed-up"] += ", **possibly slower**" if row.peer_timed_out else ", **slower**"
    return cells | (row.extra_columns or {})


def group_rows(rows):
    groups = {}
    for row in rows:
        groups.setdefault(row.group, []).append(row)
    return groups


def select_fastest_peers(rows):
    """Return the row of the fastest peer for each case that has a peer."""
    fastest = {}
    for row in rows:
        if row.peer_seconds:
            key = row.group, row.case
            fastest[key] = min(fastest.get(key, row), row, key=lambda other: other.peer_seconds)
    return list(fastest.values())


def format_least_speedup(rows):
    if not rows:
        return "no case"
    row = min(rows, key=compute_speedup)
    return format_speedup(compute_speedup(row), row.peer_timed_out)


def summarize_group(group, rows):
    """Return the cells of the summary. Peers are in descending order of the cases that they win."""
    peers = Counter(row.peer for row in [r for r in rows if not r.peer_timed_out] or rows)
    mean = geometric_mean(map(compute_speedup, rows))
    long_rows = [row for row in rows if row.peer_seconds > PEER_TIME_THRESHOLD]
    threshold = format_duration(PEER_TIME_THRESHOLD)
    return {
        "Question": group,
        "Fastest peer": " or ".join(peer for peer, _ in peers.most_common()),
        "Geometric mean": format_speedup(mean, any(row.peer_timed_out for row in rows)),
        "Least": format_least_speedup(rows),
        f"Least, peer over {threshold}": format_least_speedup(long_rows),
        "Slower in": f"{sum(compute_speedup(row) < 1 for row in rows)} of {len(rows)}",
    }


def summarize_groups(rows):
    return [summarize_group(*item) for item in group_rows(select_fastest_peers(rows)).items()]


def format_readme_table(rows):
    """Format the first four columns of the summary, as README.md has them."""
    titles = "Question", "Peer", "Geometric mean", "Least"
    records = (zip(titles, record.values(), strict=False) for record in summarize_groups(rows))
    return format_table(list(map(dict, records))).replace("> ", "over ")


def format_results(rows, errors, description):
    """Format all `rows`. `errors` maps each part that failed to the cause."""
    blocks = ["## Summary", description, format_table(summarize_groups(rows))]
    blocks += [
        f"**The part `{part}` failed**, so its cases are missing or incomplete: `{error}`."
        for part, error in errors.items()
    ]
    slower_records = [
        {"Question": row.group} | format_cells(row._replace(extra_columns=None))
        for row in select_fastest_peers(rows)
        if compute_speedup(row) < 1
    ]
    blocks += ["## Where we are slower", format_table(slower_records)]
    groups = group_rows(rows)
    for heading, has_peer in ("## Against peers", True), ("## Without a peer", False):
        blocks.append(heading)
        for group, members in groups.items():
            if any(row.peer_seconds for row in members) == has_peer:
                blocks += [f"### {group}", format_table(list(map(format_cells, members)))]
    return "\n" + "\n\n".join(blocks) + "\n\n"
