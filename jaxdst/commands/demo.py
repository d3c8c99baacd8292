"""Simulates dialogs about hotel rooms, trains a tracker, compares it with focus, and shows it on one dialog."""

import jaxdst
from jaxdst.commands.common import SEED, use_compilation_cache
from jaxdst.commands.flags import Options
from jaxdst.commands.progress import showing_progress
from jaxdst.reports.terminal import show_dialog
from jaxdst.simulation import EXAMPLE_ONTOLOGY, Noise

FLAGS = [SEED]
_TRAINING_DIALOGS, _TEST_DIALOGS, _EPOCHS = 600, 300, 8
_NOISE = Noise(error_rate=0.3, confusion=0.5)
_SHOWN_TURNS = 4


def run(options: Options) -> None:
    use_compilation_cache()
    dialogs = list(jaxdst.simulate(EXAMPLE_ONTOLOGY, _TRAINING_DIALOGS + _TEST_DIALOGS, options.seed, noise=_NOISE))
    training = jaxdst.Corpus.of(dialogs[:_TRAINING_DIALOGS], EXAMPLE_ONTOLOGY)
    test = jaxdst.Corpus.of(dialogs[_TRAINING_DIALOGS:], EXAMPLE_ONTOLOGY)
    print(f"Training on {_TRAINING_DIALOGS} simulated dialogs about hotel rooms, heard through noise.", flush=True)
    with showing_progress() as progress:
        model = jaxdst.train(training, epochs=_EPOCHS, progress=progress).model

    tracked = {"focus": dict(jaxdst.track(test, "focus")), "trained": dict(jaxdst.track(test, model))}
    scores = {name: jaxdst.score(test, beliefs.items()) for name, beliefs in tracked.items()}
    shown = min(test, key=lambda dialog: abs(len(dialog.turns) - _SHOWN_TURNS))
    print("\nThe trained tracker on a dialog that it has not seen. A * marks the true value.\n")
    show_dialog(shown, tracked["trained"][shown.id])
    print(f"\nThe joint goal on {_TEST_DIALOGS} such dialogs:\n\n{'':8}  accuracy  L2 (lower is better)")
    for name, result in scores.items():
        print(f"{name:8}  {result.get('joint', 'acc'):<8.3f}  {result.get('joint', 'l2'):.3f}")
