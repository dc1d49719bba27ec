"""Prints five IDs. The arguments are options; docs/python.md says how to install the package.

    python3 mint.py datacenter=3 machine=9
"""

import sys

import sleet

pairs = [argument.partition("=") for argument in sys.argv[1:] or ["datacenter=3", "machine=9"]]
try:
    with sleet.Generator(**{name: value for name, _, value in pairs}) as ids:
        print(ids.next(), *ids.batch(4), sep="\n")
except sleet.Error as error:
    sys.exit(str(error))
