"""Prints a track file's featured scores, errors by kind, calibration, and the confidence at which to accept a goal."""

import jaxdst
from jaxdst.commands.common import DATASET_FLAGS, open_dataset
from jaxdst.commands.flags import Flag, Options
from jaxdst.errors import JaxdstError
from jaxdst.reports.tables import DEFAULT_FALSE_ACCEPTS, featured_table
from jaxdst.scoring.score import DEFAULT_ROCBINS

SCHEDULE = Flag(
    "schedule",
    "integer",
    "Which turns count. 1: every labelled turn, the default for plain files. "
    "2: those where a slot has come up, the default for the challenges. 3: DSTC1's last turns.",
)
FLAGS = [
    *DATASET_FLAGS,
    Flag("trackfile", "text", "The track file to score.", required=True, file="input"),
    Flag("scorefile", "text", "A CSV file to write with all the official rows.", file="output"),
    SCHEDULE,
    Flag("false_accepts", "number", "The share of accepted joint goals that may be wrong.", DEFAULT_FALSE_ACCEPTS),
    Flag("rocbins", "integer", "How many thresholds DSTC1's ROC figures try.", DEFAULT_ROCBINS),
]


def run(options: Options) -> None:
    scores = jaxdst.score(open_dataset(options), options.trackfile, options.rocbins, options.schedule)
    if not scores.turns:
        raise JaxdstError(f"{scores.dataset} has no {'turns' if scores.dialog_ids else 'dialogs'} to score")
    if not any(map(scores.count, scores.headline.values())):
        raise JaxdstError(
            f"{scores.dataset}: there is nothing to score: schedule {scores.schedule} counts none of its labelled "
            f"turns, only {scores.schedules[scores.schedule]}; --schedule=1 counts them all"
        )
    table = featured_table(scores, options.false_accepts)
    if options.scorefile:
        scores.write_csv(options.scorefile)
    print(table)
