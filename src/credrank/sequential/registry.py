"""The updaters, by name. Every comparison runs all that are not `optional`."""

from credrank.sequential import elo, glicko, glicko2, trueskill
from credrank.sequential.updater import Updater

UPDATERS: dict[str, type[Updater]] = {
    "elo": elo.Elo,
    "trueskill": trueskill.TrueSkill,
    "glicko": glicko.Glicko,
    "glicko2": glicko2.Glicko2,
}
