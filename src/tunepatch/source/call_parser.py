"""Calls of one function in C, C++ or OpenCL, found by matching brackets."""

from collections.abc import Iterator
from typing import NamedTuple

from tunepatch.core.splice import Span
from tunepatch.errors import TunepatchError
from tunepatch.source.call_classifier import CallClassifier, Usage
from tunepatch.source.tokens import CLOSERS, TokenList, get_token_texts, tokenize_kernel, tokenize_source

SUFFIXES = (
    *(".c", ".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl", ".ipp", ".tpp"),
    *(".cl", ".opencl", ".cu", ".cuh", ".hip"),
)


class Call(NamedTuple):
    """The function's name with a parenthesised list. `usage` says whether it really is a call."""

    start: int
    opener: int  # the offset after its `(`
    arguments: list[Span]
    usage: Usage
    has_ambiguous_comma: bool  # it contains `a<b, c>d`, which is one argument or two


class _ArgumentList(NamedTuple):
    spans: list[Span]
    closer_index: int
    has_ambiguous_comma: bool
    token_ranges: list[range]


def find_calls(data: bytes, function: bytes, is_kernel: bool = False) -> Iterator[Call]:
    """Yield each use of `function` with an argument list. With `is_kernel`, also those inside raw strings."""
    tokens = tokenize_kernel(data) if is_kernel else tokenize_source(data)
    source = TokenList(data, tokens)
    classifier = CallClassifier(source)
    name_texts = get_token_texts(function)
    for index, token in enumerate(tokens):
        if token.text != name_texts[-1]:
            continue
        if [part.text for part in tokens[max(index + 1 - len(name_texts), 0) : index + 1]] != name_texts:
            continue
        if opener := _find_argument_list(source, index):
            arguments = _parse_arguments(source, opener)
            usage = classifier.classify_usage(index, arguments.token_ranges, arguments.closer_index)
            yield Call(token.start, tokens[opener].end, arguments.spans, usage, arguments.has_ambiguous_comma)


def count_arguments(text: bytes) -> int | None:
    """Return the number of arguments in `text`, or None if it is malformed or ambiguous."""
    data = b"(" + text + b")"
    tokens = tokenize_source(data)
    try:
        spans, closer, has_ambiguous_comma, _ = _parse_arguments(TokenList(data, tokens), 0)
    except TunepatchError:
        return None
    is_complete = tokens[closer].end == len(data) and all(start < end for start, end in spans)
    return len(spans) if is_complete and not has_ambiguous_comma else None


def _find_argument_list(source: TokenList, name_index: int) -> int | None:
    """Return the index of the `(` after a name, its template arguments and its launch configuration."""
    opener = name_index + 1
    if source.get_text(opener) == b"<" and (closer := source.find_matching_angle_bracket(opener, 1)):
        opener = closer + 1
    if source.get_text(opener) + source.get_text(opener + 1) == b"<<<":  # the launch of a CUDA or HIP kernel
        opener = (source.find_matching_angle_bracket(opener + 1, 1) or opener) + 3
    return opener if source.get_text(opener) == b"(" else None


def _parse_arguments(source: TokenList, opener: int) -> _ArgumentList:
    tokens, expected = source.tokens, [b")"]
    spans: list[Span] = []
    token_ranges: list[range] = []
    first, ambiguous, template_end = opener + 1, False, 0
    for index in range(opener + 1, len(tokens)):
        text = tokens[index].text
        if text in CLOSERS:
            expected.append(CLOSERS[text])
        elif text in CLOSERS.values() and text != expected.pop():
            break
        elif text == b"#" and len(expected) == 1 and source.is_directive(index):
            raise source.make_error(
                "a preprocessor line makes the number of arguments uncertain; edit this call by hand", index
            )
        elif text == b"<" and len(expected) == 1 and index > template_end and source.is_identifier(index - 1):
            template_end = source.find_matching_angle_bracket(index, 1) or 0
        if not expected or (text == b"," and len(expected) == 1):
            ambiguous |= index < template_end
            if expected or spans or index > first:
                token_ranges.append(range(first, index))
                spans.append((tokens[first].start, max(tokens[index - 1].end, tokens[first].start)))
            first = index + 1
            if not expected:
                return _ArgumentList(spans, index, ambiguous, token_ranges)
    raise source.make_error("the brackets of this call do not match; correct the file, or exclude it", opener)
