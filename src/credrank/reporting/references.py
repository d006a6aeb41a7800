"""The works that the methods paragraph may cite."""

_WORKS = {
    "Bradley and Terry, 1952": (
        "Bradley, R. A. and Terry, M. E. (1952). Rank analysis of incomplete block designs: I. "
        "The method of paired comparisons. Biometrika 39, 324-345."
    ),
    "Davidson, 1970": (
        "Davidson, R. R. (1970). On extending the Bradley-Terry model to accommodate ties in "
        "paired comparison experiments. Journal of the American Statistical Association 65, "
        "317-328."
    ),
    "Elo, 1978": "Elo, A. E. (1978). The Rating of Chessplayers, Past and Present. Arco.",
    "Glickman, 1999": (
        "Glickman, M. E. (1999). Parameter estimation in large dynamic paired comparison "
        "experiments. Applied Statistics 48, 377-394."
    ),
    "Glickman, 2001": (
        "Glickman, M. E. (2001). Dynamic paired comparison models with stochastic variances. "
        "Journal of Applied Statistics 28, 673-689."
    ),
    "Herbrich et al., 2006": (
        "Herbrich, R., Minka, T. and Graepel, T. (2006). TrueSkill: a Bayesian skill rating "
        "system. Advances in Neural Information Processing Systems 19, 569-576."
    ),
    "Hoffman and Gelman, 2014": (
        "Hoffman, M. D. and Gelman, A. (2014). The No-U-Turn sampler: adaptively setting path "
        "lengths in Hamiltonian Monte Carlo. Journal of Machine Learning Research 15, 1593-1623."
    ),
    "Hsu, 1984": (
        "Hsu, J. C. (1984). Constrained simultaneous confidence intervals for multiple "
        "comparisons with the best. Annals of Statistics 12, 1136-1144."
    ),
    "Opper and Archambeau, 2009": (
        "Opper, M. and Archambeau, C. (2009). The variational Gaussian approximation revisited. "
        "Neural Computation 21, 786-792."
    ),
    "Ribatet et al., 2012": (
        "Ribatet, M., Cooley, D. and Davison, A. C. (2012). Bayesian inference from composite "
        "likelihoods, with an application to spatial extremes. Statistica Sinica 22, 813-845."
    ),
    "Shahbaba et al., 2014": (
        "Shahbaba, B., Lan, S., Johnson, W. O. and Neal, R. M. (2014). Split Hamiltonian Monte "
        "Carlo. Statistics and Computing 24, 339-349."
    ),
    "Vehtari et al., 2021": (
        "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B. and Bürkner, P.-C. (2021). Rank-"
        "normalization, folding, and localization: an improved R-hat for assessing convergence of"
        " MCMC. Bayesian Analysis 16, 667-718."
    ),
}
_UPDATERS = {
    "Elo": "Elo, 1978",
    "TrueSkill": "Herbrich et al., 2006",
    "Glicko": "Glickman, 1999",
    "Glicko-2": "Glickman, 2001",
}


def cited(updater: str) -> str:
    """Name an updater with its source."""
    return f"{updater} ({_UPDATERS[updater]})" if updater in _UPDATERS else updater


def references(paragraph: str) -> list[str]:
    """List the works that a paragraph cites."""
    return [work for citation, work in _WORKS.items() if citation in paragraph]
