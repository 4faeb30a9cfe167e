"""Peers written in Python: `peers.py rapidyaml DIRECTORY` and `peers.py pyyaml FILE`. Each imports only its library."""

import os
import sys


def parse_with_rapidyaml(path):
    import ryml

    with open(path, "rb") as file:
        ryml.parse_in_place(bytearray(file.read()))


def parse_tree_with_rapidyaml(directory):
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    import ryml  # noqa: F401 (imported once, before the workers are forked)

    paths = [
        os.path.join(parent, name)
        for parent, _, names in os.walk(directory)
        for name in names
        if name.endswith(".yaml")
    ]
    if not paths:
        raise SystemExit(f"no .yaml file in {directory}")
    # The same number of processes as tunepatch's default.
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("fork")) as pool:
        list(pool.map(parse_with_rapidyaml, paths, chunksize=4))


def rewrite_with_pyyaml(path):
    import yaml

    with open(path, "rb") as file:
        data = yaml.load(file, yaml.CSafeLoader)
    yaml.dump(data, sys.stdout, yaml.CSafeDumper, default_flow_style=None)


if __name__ == "__main__":
    {"rapidyaml": parse_tree_with_rapidyaml, "pyyaml": rewrite_with_pyyaml}[sys.argv[1]](sys.argv[2])
