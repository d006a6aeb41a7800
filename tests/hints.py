"""Following the advice in an error, as a user would."""

import argparse
import re
import shlex

import pytest

from credrank.errors import InputError
from credrank.readers.options import add_arguments, from_arguments


def refusal(function, *arguments, **keywords):
    """Return the error that a call must raise."""
    with pytest.raises(InputError) as caught:
        function(*arguments, **keywords)
    return caught.value


def advised(message, option, place=0):
    """Return the keywords that a user gets by pasting such a flag of a message."""
    add_arguments(parser := argparse.ArgumentParser())
    typed = re.findall(rf"\((--{option}(?:[ =][^)]+)?)\)", str(message))[place]
    return from_arguments(parser.parse_args(shlex.split(typed)))
