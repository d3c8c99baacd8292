"""All that it takes to write a tracker, or a component of one of ours. docs/extending.md walks through both."""

from jaxdst.features.act_block import ActBlock, given
from jaxdst.features.acts import RequestFeature, SlotFeature, ValueFeature
from jaxdst.features.encoder import Block, ParsedTurn
from jaxdst.features.labels import EncodedLabel
from jaxdst.features.symbols import DONTCARE_ID, EMPTY
from jaxdst.features.turn import Capacity, EncodedTurn, capacity_of
from jaxdst.features.vocabulary import Vocabulary, VocabularyCounter
from jaxdst.filtering.candidates import Admission, admit
from jaxdst.filtering.model import Model, Params, look_up
from jaxdst.filtering.posterior import Posterior, goal_log_likelihoods, log_loss, right_candidates
from jaxdst.settings import Settings, Stage
from jaxdst.trackers.components import chosen_components, register_component
from jaxdst.trackers.dynamic.goals import GoalMemory, GoalNetwork
from jaxdst.trackers.dynamic.intents import MethodNetwork, RequestNetwork
from jaxdst.trackers.dynamic.model import DynamicModel
from jaxdst.trackers.dynamic.spec import Dynamic
from jaxdst.trackers.dynamic.update import GoalBelief, Transition
from jaxdst.trackers.henderson.network import Scorer
from jaxdst.trackers.henderson.spec import Henderson
from jaxdst.trackers.lee_kim.components import ObservationModel, PeepholeLstm, Prior, UnheardModel, UserActionModel
from jaxdst.trackers.lee_kim.spec import LeeKim
from jaxdst.trackers.registry import register_tracker
from jaxdst.trackers.spec import TrackerSpec

__all__ = [
    "DONTCARE_ID",
    "EMPTY",
    "ActBlock",
    "Admission",
    "Block",
    "Capacity",
    "Dynamic",
    "DynamicModel",
    "EncodedLabel",
    "EncodedTurn",
    "GoalBelief",
    "GoalMemory",
    "GoalNetwork",
    "Henderson",
    "LeeKim",
    "MethodNetwork",
    "Model",
    "ObservationModel",
    "Params",
    "ParsedTurn",
    "PeepholeLstm",
    "Posterior",
    "Prior",
    "RequestFeature",
    "RequestNetwork",
    "Scorer",
    "Settings",
    "SlotFeature",
    "Stage",
    "TrackerSpec",
    "Transition",
    "UnheardModel",
    "UserActionModel",
    "ValueFeature",
    "Vocabulary",
    "VocabularyCounter",
    "admit",
    "capacity_of",
    "chosen_components",
    "given",
    "goal_log_likelihoods",
    "log_loss",
    "look_up",
    "register_component",
    "register_tracker",
    "right_candidates",
]
