"""0-1 loss, whose Bayes actions are the posterior modes."""

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.problem.losses.base import NamedLoss, read_actions
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model


class ZeroOneLoss(NamedLoss):
    """0 if the action is the parameter, and otherwise 1."""

    kind = factory_name = "zero_one"
    title = "0-1 loss"
    supports_continuous = True

    def bind(self, model: Model, actions: object) -> TableLoss:
        labels = read_actions(model, actions)
        losses = make_constant_array((len(model.parameters), len(labels)), 1, model.exact)
        rows = [model.parameters.find_index(action) for action in labels]
        if all(row is None for row in rows):  # This raises an error that names the nearest label.
            model.parameters.get_index(labels[0], "0-1 loss needs an action that names a parameter")
        for column, row in enumerate(rows):
            if row is not None:
                losses[row, column] = 0
        return TableLoss.from_matrix(labels, Matrix(losses), self)


def zero_one() -> ZeroOneLoss:
    """Define 0-1 loss. The actions default to the parameters.

    Returns
    -------
    ZeroOneLoss
        The definition, to pass to `Problem`.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.risk(fd.Problem(fd.no_data(["fair", "bent"]), fd.zero_one()), ["fair"])
    Vector({fair: 0, bent: 1})
    """
    return ZeroOneLoss()
