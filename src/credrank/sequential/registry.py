"""The updaters, by name. Every comparison runs all that are listed here."""

from credrank.sequential.elo import Elo
from credrank.sequential.glicko import Glicko
from credrank.sequential.trueskill import TrueSkill
from credrank.sequential.updater import Updater

UPDATERS: dict[str, type[Updater]] = {"elo": Elo, "trueskill": TrueSkill, "glicko": Glicko}
