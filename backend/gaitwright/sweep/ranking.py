"""From the results of trials to ranked settings."""

from statistics import fmean, stdev
from typing import Any, NamedTuple

from scipy import stats

from gaitwright.sweep.judge import judge_style
from gaitwright.sweep.trial import Result

PAPERS_SCORES = ("motion", "task", "safety")
_CHANCE = 0.05  # of a lead at least as large, if two settings were alike

Row = dict[str, Any]


class Entry(NamedTuple):
    style: str
    setting: str
    seed: int
    run: str
    result: Result | None  # None until it has had its turn


def ranked(entries: list[Entry]) -> dict[str, Any]:
    """All trials, and a ranking for each style; first one over all, if there are several."""
    trials, rankings = [], []
    for style in dict.fromkeys(entry.style for entry in entries):
        own = [entry for entry in entries if entry.style == style]
        marks = [each.result.marks for each in own if each.result and each.result.marks]
        styles, clips_own = judge_style(marks) if marks else ([], None)
        rows = [_trial(entry) for entry in own]
        for row, mark in zip((row for row in rows if row["scores"]), styles, strict=True):
            row["scores"]["style"] = mark
        trials += rows
        rankings.append({"style": style, "clips_own_style": clips_own, **_ranking(rows)})
    if len(rankings) > 1:
        rankings.insert(0, {"style": None, "clips_own_style": None, **_ranking(trials)})
    states = [trial["state"] for trial in trials]
    counts = {state: states.count(state) for state in ("done", "failed", "waiting")}
    return {**counts, "rankings": rankings, "trials": trials}


def _trial(entry: Entry) -> Row:
    row = {"style": entry.style, "setting": entry.setting, "seed": entry.seed, "scores": None}
    if (result := entry.result) is None:
        return row | {"state": "waiting"}
    if result.marks is None:
        return row | {"state": "failed", "error": result.error}
    scores = result.marks.scores
    return row | {
        "state": "done",
        "run": entry.run,
        "samples": result.samples,
        "notes": result.notes,
        "scores": scores | {"average": fmean(scores[name] for name in PAPERS_SCORES)},
    }


def _ranking(trials: list[Row]) -> dict[str, Any]:
    """Settings by their average. One that lacks a style would have an unfair mean, and waits."""
    styles, rows = {trial["style"] for trial in trials}, []
    for setting in dict.fromkeys(trial["setting"] for trial in trials):
        done = [each for each in trials if each["setting"] == setting and each["scores"]]
        seeds = [[each for each in done if each["seed"] == seed] for seed in _seeds(done)]
        if seeds := [each for each in seeds if len(each) == len(styles)]:
            scores = {
                name: _spread([fmean(trial["scores"][name] for trial in each) for each in seeds])
                for name in done[0]["scores"]
            }
            rows.append({"setting": setting, "seeds": len(seeds), "scores": scores})
    rows.sort(key=lambda row: -row["scores"]["average"]["mean"])
    for rank, row in enumerate(rows, start=1):
        row |= {"rank": rank, "clearly_behind": _clearly_behind(row, rows[0])}
    return {"verdict": _verdict(rows), "rows": rows}


def _seeds(trials: list[Row]) -> list[int]:
    return sorted({trial["seed"] for trial in trials})


def _spread(values: list[float]) -> dict[str, float | None]:
    return {"mean": fmean(values), "deviation": stdev(values) if len(values) > 1 else None}


def _clearly_behind(row: Row, best: Row) -> bool:
    """By Welch's test over the seeds."""
    if min(row["seeds"], best["seeds"]) < 2 or row is best:
        return False
    figures = [(*each["scores"]["average"].values(), each["seeds"]) for each in (row, best)]
    chance = stats.ttest_ind_from_stats(*figures[0], *figures[1], equal_var=False).pvalue
    return bool(chance < _CHANCE)


def _verdict(rows: list[Row]) -> str:
    if not rows:
        return "There is nothing to rank yet."
    best, others = rows[0], rows[1:]
    lead = f'"{best["setting"]}" has {"the best" if others else "an"} average'
    lead += f"{',' if others else ' of'} {best['scores']['average']['mean']:.3f}."
    close = sum(not row["clearly_behind"] for row in others)
    if not others:
        return lead
    if best["seeds"] < 2:
        return f"{lead} One seed cannot tell a lead from luck."
    if close:
        return f"{lead} Its lead over {close} of the {len(others)} others may be luck."
    return f"{lead} Its lead is beyond the spread of the seeds."
