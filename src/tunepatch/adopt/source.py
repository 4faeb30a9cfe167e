"""Edits of other text: source.insert-argument and source.replace."""

import operator
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile

from tunepatch.adopt.equivalence import are_files_equivalent, read_database_header
from tunepatch.adopt.recipe_builder import Proposal, RecipeBuilder
from tunepatch.core.line_matching import iter_line_differences
from tunepatch.core.splice import Splice
from tunepatch.core.text import decode_text, is_binary
from tunepatch.errors import TunepatchError
from tunepatch.source import call_parser
from tunepatch.source.call_classifier import Usage
from tunepatch.tensile.detection import YAML_SUFFIXES, is_logic_file

_TOKEN_PATTERN = re.compile(r'"[^"\n]*"|[\w.]+|\s+|.')
_CALL_PATTERN = re.compile(rb"\b([A-Za-z_]\w*+)\s*+[(<]")
_MAX_CALL_SIZE = 1000  # bytes from a function's name to a changed line of its arguments
_MIN_OLD_LENGTH = 4  # shorter text would match by chance in a later release
_MAX_CONTEXT_LINES = 3
_MAX_LOGIC_TEXT_CHANGES = 3
# More different changes than this are a change of code, which is better kept as a patch.
_MAX_EDIT_COUNT = 20


def adopt_text_changes(builder: RecipeBuilder) -> None:
    paths = [path for path in builder.list_modified_paths() if _is_plain_text(builder, path)]
    edit_limit = len(builder.proposals) + _MAX_EDIT_COUNT
    for path in paths:
        failed_count = 0
        while len(builder.proposals) < edit_limit and failed_count < _MAX_EDIT_COUNT:
            current, target = builder.tree.read_bytes(path), builder.target.read_bytes(path)
            if not (blocks := _diff_lines(current, target)[failed_count:]):
                break
            proposals = (
                *_iter_insertion_proposals(path, current, target, blocks[0]),
                *_iter_replacement_proposals(current, blocks[0]),
            )
            failed_count += not any(_add_edit(builder, proposal, path, paths) for proposal in proposals)


def _is_plain_text(builder: RecipeBuilder, path: str) -> bool:
    """Tuning is not edited as text. A logic file qualifies if the patch changes only a few comments or spellings."""
    current, target = builder.tree.read_bytes(path), builder.target.read_bytes(path)
    with suppress(TunepatchError):
        if path.lower().endswith(YAML_SUFFIXES) and is_logic_file(path, current):
            return (
                path not in builder.tree.contents
                and len(_diff_lines(current, target)) <= _MAX_LOGIC_TEXT_CHANGES
                and are_files_equivalent(builder.tree, builder.target, path)
            )
        return not (is_binary(current) or is_binary(target) or read_database_header(builder.tree, path))
    return False


def _diff_lines(old: bytes, new: bytes) -> list[Splice]:
    return [] if old == new else list(iter_line_differences(old, 0, len(old), new))


def _count_changed_lines(old: bytes, new: bytes) -> int:
    return sum(len(old[start:end].splitlines()) + len(text.splitlines()) for start, end, text in _diff_lines(old, new))


def _add_edit(builder: RecipeBuilder, proposal: Proposal, path: str, paths: list[str]) -> bool:
    """Add `proposal` if it changes `path` as the patch does, for all of `paths` in which it changes nothing else."""

    def is_part_of_patch(changed_path: str, result: bytes) -> bool:
        current, target = builder.tree.read_bytes(changed_path), builder.target.read_bytes(changed_path)
        remaining_count = _count_changed_lines(result, target)
        return _count_changed_lines(current, result) + remaining_count <= _count_changed_lines(current, target)

    if not (tree := builder.try_edit(proposal, [path])) or not is_part_of_patch(path, tree.read_bytes(path)):
        return False
    tree = builder.try_edit(proposal, paths) or tree
    valid_paths = [
        other for other in builder.list_changed_paths(tree) if is_part_of_patch(other, tree.read_bytes(other))
    ]
    return builder.add_first_valid_edit([proposal], valid_paths)


def _iter_insertion_proposals(path: str, current: bytes, target: bytes, block: Splice) -> Iterator[Proposal]:
    """Compare the calls of each function that is named in or shortly before `block`."""
    if not path.lower().endswith(call_parser.SUFFIXES):
        return
    for function in dict.fromkeys(
        reversed(_CALL_PATTERN.findall(current, max(block[0] - _MAX_CALL_SIZE, 0), block[1]))
    ):
        with suppress(TunepatchError):
            old_calls, new_calls = (list(call_parser.find_calls(data, function)) for data in (current, target))
            for old_call, new_call in zip(old_calls, new_calls, strict=False):
                old = [current[start:end] for start, end in old_call.arguments]
                new = [target[start:end] for start, end in new_call.arguments]
                index = _count_common_items(old, new)
                added = new[index : index + len(new) - len(old)]
                if added and old_call.usage is Usage.CALL and new == [*old[:index], *added, *old[index:]]:
                    keys = {"function": decode_text(function), "text": decode_text(b", ".join(added))}
                    yield Proposal("source.insert-argument", {**keys, "index": index, "arity": len(old)})
                    break


def _count_common_items(first: Sequence[object], second: Sequence[object]) -> int:
    """Return the length of the common prefix."""
    return sum(takewhile(bool, map(operator.eq, first, second)))


def _iter_replacement_proposals(current: bytes, block: Splice) -> Iterator[Proposal]:
    for old, new in dict.fromkeys(_iter_replacements(current, block)):
        if old != new and len(old.strip()) >= _MIN_OLD_LENGTH:
            yield Proposal("source.replace", {"old": old.replace("\r\n", "\n"), "new": new.replace("\r\n", "\n")})


def _iter_replacements(current: bytes, block: Splice) -> Iterator[tuple[str, str]]:
    """Yield old and new text for `block`, from the differing tokens up to whole lines with context."""
    start, end, text = block
    old, new = decode_text(current[start:end]), decode_text(text)
    old_tokens, new_tokens = _TOKEN_PATTERN.findall(old), _TOKEN_PATTERN.findall(new)
    if len(old_tokens) == len(new_tokens):
        yield from [pair for pair in zip(old_tokens, new_tokens, strict=True) if pair[0] != pair[1]][:1]
    prefix_length = _count_common_items(old_tokens, new_tokens)
    suffix_length = _count_common_items(old_tokens[prefix_length:][::-1], new_tokens[prefix_length:][::-1])
    old_part, new_part = (tokens[prefix_length : len(tokens) - suffix_length] for tokens in (old_tokens, new_tokens))
    yield "".join(old_part), "".join(new_part)
    yield old.strip(), new.strip()
    yield old, new
    lines_before = decode_text(current[:start]).splitlines(keepends=True)
    lines_after = decode_text(current[end:]).splitlines(keepends=True)
    for line_count in range(1, _MAX_CONTEXT_LINES + 1):
        before, after = "".join(lines_before[-line_count:]), "".join(lines_after[:line_count])
        yield before + old, before + new
        yield before + old + after, before + new + after
