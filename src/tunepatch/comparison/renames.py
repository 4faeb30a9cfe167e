"""Pairing the files that are on only one side by their content."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import product

from tunepatch.comparison.profiles import Profile, Side
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.tensile.detection import PREFIX_SIZE, YAML_SUFFIXES, split_header_text

_MAX_RANKED_PAIRS = 10_000  # keeps the time linear; a larger group is paired in sorted order


def _get_content_key(profile: Profile) -> Hashable:
    return profile.library_key, profile.problem_key, profile.perf_metric


# From the strongest evidence to the weakest. A file is paired in the first round that finds it a partner.
_ROUNDS: list[Callable[[str, Profile], Hashable]] = [
    lambda name, profile: (_get_content_key(profile), name, profile.byte_count),
    lambda name, profile: (_get_content_key(profile), name),
    lambda _, profile: (_get_content_key(profile), profile.byte_count),
    lambda _, profile: _get_content_key(profile),
    lambda name, profile: (profile.library_key, profile.perf_metric, name),
    lambda _, profile: (profile.library_key, profile.problem_key),
]


def find_renames(removed: Mapping[str, Profile], added: Mapping[str, Profile]) -> dict[str, str]:
    """Return the new path of each removed file that has a partner among the added files."""
    library_keys = {profile.library_key for profile in removed.values()}
    library_keys &= {profile.library_key for profile in added.values()}
    old_paths, new_paths = (
        {path for path, profile in profiles.items() if profile.library_key in library_keys}
        for profiles in (removed, added)
    )
    renames: dict[str, str] = {}
    for get_key in _ROUNDS:
        groups = defaultdict[Hashable, tuple[list[str], list[str]]](lambda: ([], []))
        for path in sorted(old_paths - renames.keys()):
            groups[get_key(os.path.basename(path), removed[path])][0].append(path)
        for path in sorted(new_paths.difference(renames.values())):
            groups[get_key(os.path.basename(path), added[path])][1].append(path)
        for group in filter(all, groups.values()):
            renames |= _match_similar_paths(*group)
    return renames


def predict_renames(old: Side, new: Side, removed: set[str], added: set[str]) -> dict[str, str]:
    """Guess the result of `find_renames` from the first bytes of each file, so that most files are parsed only once."""
    # Other trees read a whole file for its first bytes.
    if not (removed and added and isinstance(old.tree, DirectoryTree) and isinstance(new.tree, DirectoryTree)):
        return {}
    return find_renames(dict(_iter_estimated_profiles(old, removed)), dict(_iter_estimated_profiles(new, added)))


def _iter_estimated_profiles(side: Side, paths: set[str]) -> Iterator[tuple[str, Profile]]:
    for path in sorted(path for path in paths if path.endswith(YAML_SUFFIXES)):
        with side.locate_errors(path):
            texts = split_header_text(path, side.tree.read_prefix(path, PREFIX_SIZE))
        if texts:
            hardware_hash, problem_hash = (hash(text.translate(None, b"'\"\r")) for text in texts)
            # The library type is at the end of the file, but it usually names the directory too.
            library_key = hardware_hash, os.path.basename(os.path.dirname(path))
            _, byte_count, _ = side.tree.stat_signatures[path]
            yield path, Profile(frozenset(), library_key, problem_hash, byte_count=byte_count)


def _match_similar_paths(old_paths: list[str], new_paths: list[str]) -> dict[str, str]:
    """Pair the paths that differ in the fewest words first."""
    if len(old_paths) * len(new_paths) > _MAX_RANKED_PAIRS:
        return dict(zip(old_paths, new_paths, strict=False))
    words = {path: set(re.split(r"[/_.]", path)) for path in old_paths + new_paths}
    pairs: dict[str, str] = {}
    paired_paths = set()
    for old_path, new_path in sorted(
        product(old_paths, new_paths), key=lambda pair: len(words[pair[0]] ^ words[pair[1]])
    ):
        if old_path not in pairs and new_path not in paired_paths:
            pairs[old_path] = new_path
            paired_paths.add(new_path)
    return pairs
