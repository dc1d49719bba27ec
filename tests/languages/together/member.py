"""Python's part in judge.py, which describes the requests."""

import sys

import sleet

ids = sleet.Generator(**dict(pair.split("=") for pair in sys.argv[1].split()))
for request in sys.stdin:
    key, count = map(int, request.split())
    source = ids if key < 0 else ids.stream(key)
    print(*[source.next() for _ in range(count)], flush=True)
