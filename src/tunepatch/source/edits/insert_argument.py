import re
from enum import Enum, auto
from itertools import pairwise

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.file_selection import select_files
from tunepatch.core.formatting import format_count, format_list
from tunepatch.core.splice import Splice
from tunepatch.core.text import encode_text, get_line_number, get_line_numbers, require_utf8
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, EditResult, declare_parameter
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.source import call_parser
from tunepatch.source.call_classifier import Usage
from tunepatch.source.tokens import get_token_texts


class _State(Enum):
    CHANGED = auto()
    ALREADY_CHANGED = auto()
    MISMATCHED = auto()  # it has the new number of arguments, but others than `text`
    DECLARATION = auto()


class InsertArgument(Edit):
    """Insert arguments in every call of a C, C++ or OpenCL function.

    Declarations and definitions are not changed, and a use that could be either is an error. A call that already has
    the new arguments is skipped. One with as many but other arguments is skipped and named, and one with any other
    number is an error.
    """

    name = "source.insert-argument"
    unit = "call"
    example = "PadCopyTransposeMatrix 'false, false' --index -1 --arity 14"

    function: str = declare_parameter(parameter_types.NAME, "The function's name.", positional=True)
    text: str = declare_parameter(parameter_types.NAME, "The new arguments, with commas between them.", positional=True)
    index: int = declare_parameter(
        parameter_types.INTEGER, "They go before this argument: from 0, or negative from the end."
    )
    arity: int = declare_parameter(parameter_types.COUNT, "How many arguments a call has before the edit.")

    def validate_parameters(self) -> None:
        if not re.fullmatch(r"(?:[A-Za-z_]\w*::)*[A-Za-z_]\w*", self.function):
            raise TunepatchError(f"'{self.function}' is not a function's name; give the name alone, without brackets")
        self.added_count = call_parser.count_arguments(encode_text(self.text)) or 0
        if not self.added_count:
            message = f"cannot count the arguments in '{self.text}'"
            raise TunepatchError(
                f"{message}; leave no comma at its ends, and put any with angle brackets in parentheses"
            )
        if not -self.arity <= self.index <= self.arity:
            raise TunepatchError(
                f"index {self.index} is outside {format_count(self.arity, 'argument')}; check index and arity"
            )
        self.insertion_index = self.index + self.arity if self.index < 0 else self.index

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        results = changes.stage_rewrites(
            self._edit_file, select_files(changes, self.paths, self.exclude, call_parser.SUFFIXES)
        )
        locations = {
            state: [location for file_states in results for call_state, location in file_states if call_state is state]
            for state in _State
        }
        mismatch_description = f"with {format_count(self.arity + self.added_count, 'argument')} but not the new ones"
        if not locations[_State.CHANGED] and not locations[_State.ALREADY_CHANGED]:
            if mismatches := locations[_State.MISMATCHED]:
                raise TunepatchError(
                    f"found only calls {mismatch_description}: {format_list(mismatches)}; check arity and index"
                )
            hint = "check the name and the paths"
            if declarations := locations[_State.DECLARATION]:
                hint = f"edit its declarations by hand: {format_list(declarations)}"
            raise NoMatchError(f"no call of {self.function} in {changes.describe_paths(self.paths)}; {hint}")
        skipped_groups = (
            (_State.DECLARATION, "declaration", "to edit by hand"),
            (_State.MISMATCHED, "call", mismatch_description),
        )
        notes = [
            f"left {format_count(len(locations[state]), noun)} {reason}: {format_list(locations[state])}"
            for state, noun, reason in skipped_groups
            if locations[state]
        ]
        return EditResult(len(locations[_State.CHANGED]), notes)

    def _edit_file(self, path: str, data: bytes) -> tuple[list[Splice], list[tuple[_State, str]]]:
        name = encode_text(self.function.rpartition(":")[2])
        if b"\0" in data and name in data.replace(b"\0", b""):
            require_utf8(data)
        if name not in data:
            return [], []
        calls = call_parser.find_calls(data, encode_text(self.function), path.endswith((".opencl", ".cl")))
        states = [(self._classify_call(data, call), call) for call in calls]
        splices = [self._make_insertion(data, call) for state, call in states if state is _State.CHANGED]
        lines = get_line_numbers(data, (call.start for _, call in states))
        return splices, [(state, f"{path}:{line}") for (state, _), line in zip(states, lines, strict=True)]

    def _classify_call(self, data: bytes, call: call_parser.Call) -> _State:
        if call.usage is Usage.DECLARATION:
            return _State.DECLARATION
        if call.usage is Usage.AMBIGUOUS:
            message = (
                f"cannot determine whether this is a call or a declaration of {self.function}; name the parameters "
                "of a declaration, put a semicolon after a macro that precedes a call, or exclude the file"
            )
        elif call.has_ambiguous_comma:
            message = "a comma in angle brackets makes the count of arguments ambiguous; put it in parentheses"
        elif len(call.arguments) == self.arity:
            return _State.CHANGED
        elif len(call.arguments) == self.arity + self.added_count:
            existing_text = data[
                call.arguments[self.insertion_index][0] : call.arguments[self.insertion_index + self.added_count - 1][1]
            ]
            return (
                _State.ALREADY_CHANGED
                if get_token_texts(existing_text) == get_token_texts(encode_text(self.text))
                else _State.MISMATCHED
            )
        else:
            count = format_count(len(call.arguments), "argument")
            message = f"this call has {count}, not {self.arity} or {self.arity + self.added_count}; check arity"
        raise TunepatchError(message, line=get_line_number(data, call.start))

    def _make_insertion(self, data: bytes, call: call_parser.Call) -> Splice:
        spans, text = call.arguments, encode_text(self.text)
        gaps = {data[before[1] : after[0]] for before, after in pairwise(spans)}
        separator = min(
            (gap for gap in gaps if re.fullmatch(rb" *, *", gap)), key=lambda gap: gap != b", ", default=b", "
        )
        if self.insertion_index == len(spans):
            end = spans[-1][1] if spans else call.opener
            return end, end, separator + text if spans else text
        start = spans[self.insertion_index][0]
        # A label such as /*queue=*/ belongs to the argument after it.
        label = re.search(
            rb"/\*[^*\n]*\*/ *\Z",
            data[spans[self.insertion_index - 1][1] if self.insertion_index else call.opener : start],
        )
        start -= len(label[0]) if label else 0
        return start, start, text + separator
