"""What an edit run leaves: metadata for `gym score`, a log, and a few lines for the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from ..figures import percent, plural
from .chat import describe_usage
from .edit import Loop, Round, Search
from .judges import VERIFY
from .metadata import metadata_of
from .model import START, Instance, Proposal, Run
from .records import write_json
from .summary import Json
from .tournament import LEFT

METADATA_FILE, LOG_FILE = "edit_metadata.json", "edit_log.json"


def write_edit_records(loop: Loop, instances: Sequence[Instance]) -> Json:
    """Gives the log."""
    searches = {search.instance: search for search in loop.searches}
    edited = tuple(_edited(searches[i]) if i in searches else i for i in instances)
    write_json(loop.out / METADATA_FILE, metadata_of(Run(loop.out.name, edited)))
    write_json(loop.out / LOG_FILE, log := _log(loop))
    return log


def describe_edits(log: Json) -> str:
    tasks, verdicts, usage = log["tasks"].values(), log["verdicts"], log["model"]
    edited = sum(task["selected"] != START for task in tasks)
    short = sum(task["out_of_budget"] for task in tasks)
    decided = sum(verdicts.values()) - verdicts.get("none", 0)
    left = f" It picked left in {percent(verdicts.get(LEFT, 0) / decided)}." if decided else ""
    seconds = ", ".join(f"{step} {value:,.1f}" for step, value in log["seconds"].items())
    judged = f"{decided:,} of {plural(sum(verdicts.values()), 'match', 'matches')}"
    everything = plural(len(tasks) + len(log["problems"]), "task")
    lines = [
        f"An edit was selected in {edited:,} of {everything}.",
        f"Changes: {_listed(log['changes'])}. Scripts: {_listed(log['drafts'])}.",
        f"The judge, {log['judge_description']}, decided {judged}.{left}",
        f"{describe_usage(usage)} Spent on verifying: {percent(log['verify_share'])}.",
        f"Renders: {log['renders']:,}. Seconds: {seconds}.",
    ]
    if short:
        lines.append(f"The budget of {usage['budget']:,} cut {plural(short, 'task')} short.")
    return "\n".join(lines)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{kind.replace('_', ' ')} {n:,}" for kind, n in counts.items()) or "none"


def _edited(search: Search) -> Instance:
    """Scripts that failed are listed too, so that the score counts them."""
    drafts = (draft for each in search.rounds for draft in each.drafts)
    proposals = tuple(Proposal(draft.name, draft.script) for draft in drafts if draft.script)
    return replace(search.instance, proposals=proposals, selected=search.current.name)


def _log(loop: Loop) -> Json:
    rounds = [each for search in loop.searches for each in search.rounds]
    drafts, calls = [draft for each in rounds for draft in each.drafts], loop.chat.calls
    return {
        "settings": asdict(loop.plan) | asdict(loop.studio.setup),
        "rounds_done": loop.rounds_done,
        "judge": loop.judge.name,
        "judge_description": loop.judge.description,
        "model": loop.chat.usage(),
        "verify_share": calls[VERIFY] / (calls.total() or 1),
        "renders": loop.renders,
        "seconds": {step: round(seconds, 1) for step, seconds in loop.seconds.items()},
        "changes": Counter(change["outcome"] for draft in drafts for change in draft.changes),
        "drafts": Counter(draft.outcome for draft in drafts),
        "verdicts": Counter(m.verdict or "none" for each in rounds for m in each.played.matches),
        "problems": loop.problems,
        "tasks": {
            search.instance.id: {
                "selected": search.current.name,
                "out_of_budget": search.out_of_budget,
                "rounds": [_round(each) for each in search.rounds],
            }
            for search in loop.searches
        },
    }


def _round(own: Round) -> Json:
    names = [entrant.name for entrant in own.entrants]
    return {
        "kind": own.kind,
        "drafts": {
            draft.name: {
                "script": draft.script and str(draft.script),
                **{key: getattr(draft, key) for key in ("outcome", "detail", "changes")},
            }
            for draft in own.drafts
        },
        "matches": [
            asdict(match) | {"left": names[match.left], "right": names[match.right]}
            for match in own.played.matches
        ],
        "winner": names[own.played.winner],
    }
