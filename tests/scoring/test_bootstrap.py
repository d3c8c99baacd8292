"""The resampled figures against those of corpora that really repeat the dialogs drawn."""

import numpy as np
import pytest

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.scoring import bootstrap
from jaxdst.scoring.bootstrap import ResampledCases
from jaxdst.scoring.confidence import Confidences, calibration_error
from jaxdst.scoring.score import score
from tests.scoring.examples import graded, label


@pytest.mark.parametrize("cases", [0, 1, 2, 5, 63, 64, 65, 700])
@pytest.mark.parametrize("distinct_scores", [1, 4, 1000])
def test_figures_equal_those_of_the_repeated_cases(cases, distinct_scores):
    generator = np.random.default_rng(cases)
    p = np.sort(generator.integers(distinct_scores + 1, size=cases) / distinct_scores)[::-1]
    ranked, dialog = Confidences(p, generator.random(cases) < 0.2 + 0.7 * p), generator.integers(9, size=cases)
    times = generator.poisson(1.0, (60, 9)).astype(np.uint8)
    repeated = [Confidences(*(np.repeat(column, drawn[dialog]) for column in ranked)) for drawn in times]
    resampled, official_roc = ResampledCases(ranked, dialog, times), score(*graded([]))._roc
    np.testing.assert_allclose(resampled.calibration_error(), list(map(calibration_error, repeated)), atol=1e-12)
    for percent in (5, 20):
        expected = [official_roc(each).stat(f"roc.v2_ca{percent:02}") for each in repeated]
        np.testing.assert_array_equal(resampled.correct_accepts(percent), expected)


@pytest.mark.parametrize("stat", ["acc", "ece", "roc.v2_ca20", "roc.v1_eer"])
def test_draws_do_not_depend_on_how_they_are_chunked(stat, monkeypatch):
    dialogs = [Dialog(i, [Turn()] * 3, [label(drink="tea" if i % 3 else "milk")] * 3) for i in range(20)]
    beliefs = [[Belief({"drink": {"tea": 0.6 + i / 100}})] * 3 for i in range(20)]
    whole = score(Corpus.of(dialogs), beliefs).resamples("joint", stat)
    monkeypatch.setattr(bootstrap, "_CHUNK_CELLS", 3000)
    np.testing.assert_allclose(score(Corpus.of(dialogs), beliefs).resamples("joint", stat), whole)
    assert len(whole) == 1000 and np.nanstd(whole) > 0
