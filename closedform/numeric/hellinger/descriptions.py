"""A model in words, kept between runs so that a command need not load the algebra to print it."""

from closedform.families import Distribution
from closedform.numeric.codegen.store import stored


@stored
def description(model: Distribution) -> str:
    """The model with its density, which settles how its parameters are meant."""
    from closedform.derive.printing import with_density

    return with_density(model)
