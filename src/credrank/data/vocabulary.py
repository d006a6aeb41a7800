"""What people usually call each kind of column, and their totals."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import takewhile

# Names are compared by `plain`. A later group counts only where no earlier one is present.
USUAL = {
    "player": (
        "model modelname player playername agent agentname system llm",
        "modelid playerid agentid subjectid method algorithm solver submission",
        "name team",
    ),
    "question": (
        "questionid taskid exampleid itemid problemid instanceid docid promptid qid testid",
        "question task example item problem instance taskname testcase test",
        "sampleid id",
        "prompt",
    ),
    "score": (
        "score correct iscorrect success successes passed pass pass1 passat1 solved resolved "
        "acc accuracy exactmatch em reward ncorrect numcorrect npassed nsuccesses",
        "result outcome grade value",
    ),
    "trial": (
        "trial trialid epoch attempt repeat repetition rep replicate",
        "run runid seed",
    ),
    "out_of": ("outof trials ntrials numtrials attempts nattempts nsamples numsamples", "total n"),
    "winner": (
        "winner winnername winningteam ftr player1wins player1won awins awon homewin",
        "result outcome preference verdict vote choice",
        "winnerid res",
    ),
    "loser": ("loser losername losingteam", "loserid"),
    "share": ("share sharea",),
    "tied": ("tied ties tie draws draw drawn isdraw istie istied winnertie tij",),
    "count": ("count counts freq frequency", "n wins"),
    "date": ("date matchdate gamedate", "datetime timestamp tstamp playedat"),
    "time": ("time timeofday starttime kickoff kickofftime",),
    "neutral": ("neutral isneutral neutralsite neutralvenue neutralground",),
}
USUAL_PAIRS = {
    ("a", "b"): (
        "modela/modelb playera/playerb teama/teamb systema/systemb agenta/agentb itema/itemb "
        "model1/model2 player1/player2 team1/team2 system1/system2 agent1/agent2 item1/item2 "
        "hometeam/awayteam home/away home/visitor left/right white/black",
        "a/b first/second p1/p2 player/opponent team/opponent model/opponent",
        "modelx/modely i/j",
    ),
    ("score_a", "score_b"): (
        "scorea/scoreb ascore/bscore score1/score2 homescore/awayscore scorehome/scoreaway "
        "homegoals/awaygoals goalsa/goalsb goals1/goals2 homepoints/awaypoints pointsa/pointsb "
        "points1/points2 leftscore/rightscore fthg/ftag hg/ag winnermodela/winnermodelb",
        "homewin/awaywin awon/bwon player1won/player2won",
    ),
    ("wins_a", "wins_b"): (
        "winsa/winsb awins/bwins wins1/wins2 win1/win2 homewins/awaywins wij/wji wins/losses "
        "player1wins/player2wins",
    ),
}
_KNOWN = frozenset(
    name
    for groups in (*USUAL.values(), *USUAL_PAIRS.values())
    for group in groups
    for name in re.split("[ /]", group)
)
# What a trial gives, and not what it was given.
_RESULT = re.compile(
    "^(?!.*(max|limit|budget|format)).*(token|calls|steps|turns|cost|latency|duration|elapsed|time|"
    "seconds|length|answer|pred|choice|verdict|response|output|completion|solution|error|status|"
    "exit|finishreason|stopreason)"
)
_PROMPT = re.compile("(question|prompt|instruction|query)(id|text)?|(task|example|item|problem)id")
_JUDGE = re.compile("(judge|worker|user|annotator|rater|observer|voter|grader)(id)?")
_STATISTIC = (
    "(grand|sub|row|col|column|overall|weighted|macro|micro)?"
    "(totals?|sum|averages?|avg|mean|overall|median|std|stdev|stddev|stderr|sd|standarddeviation)"
)
_MEASURE = "(scores?|acc|accuracy|results?|wins|losses|games|points|correct|passed|passrate|rate)"
_SUMMARY = re.compile(
    f"all|accuracy|passrate|winrate|{_STATISTIC}((of)?{_MEASURE})?|{_MEASURE}{_STATISTIC}"
)
# These are as likely to name a task, so they count only beside a summary.
_COMPANIONS = frozenset({"min", "max", "count", "n", "var", "variance", "se", "sem", "rank"})
_SUBTOTAL = re.compile("total|average|avg|overall")


@lru_cache(maxsize=2**16, typed=True)  # a wide table's header is searched for every role
def plain(name: object) -> str:
    """Reduce a name to its letters and digits, so that 'Home.Team' is 'home_team'."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def is_usual(name: object) -> bool:
    """Tell whether a word is the usual name of some column, and too long to be so by chance."""
    return len(plain(name)) > 1 and plain(name) in _KNOWN


def is_usual_for(role: str, name: object) -> bool:
    """Tell whether a word is a usual name for the column of a role."""
    return plain(name) in " ".join(USUAL[role]).split()


def is_result(name: str) -> bool:
    """Tell a column that holds what a trial gave, such as its reply or its latency."""
    return bool(_RESULT.search(plain(name)))


def is_prompt(name: str) -> bool:
    """Tell a column that says what a vote was about."""
    return bool(_PROMPT.fullmatch(plain(name))) or plain(name) == "task"


def is_judge(name: str) -> bool:
    """Tell a column that says whose vote it was."""
    return bool(_JUDGE.fullmatch(plain(name)))


def is_summary(name: str) -> bool:
    """Tell names such as 'Grand Total', 'Avg Score' and 'Mean (%)' from ones such as 'sum_list'."""
    return bool(_SUMMARY.fullmatch(plain(re.sub(r"\(.*\)$", "", name))))


def summary_columns(names: Sequence[str], kept: Collection[str]) -> list[str]:
    """Return the names that look like summaries, but for those that the user vouches for."""
    names = [name for name in names if name not in kept]
    if not any(map(is_summary, names)):
        return []
    return [name for name in names if _may_sum_up(name)]


def summary_rows(names: Sequence[str], kept: Collection[str]) -> list[str]:
    """Do the same for rows. Among the others, 'sum' or 'mean' is a task and no subtotal."""
    ends = [*takewhile(_may_sum_up, names), *takewhile(_may_sum_up, reversed(names))]
    inner = [name for name in names if _SUBTOTAL.search(name.casefold()) and is_summary(name)]
    return summary_columns(list(dict.fromkeys(ends + inner)), kept)


def _may_sum_up(name: str) -> bool:
    return is_summary(name) or plain(name) in _COMPANIONS or name in ("25%", "50%", "75%")
