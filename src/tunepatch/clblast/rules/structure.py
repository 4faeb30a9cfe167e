"""Rules for the entries, blocks and names of a database header."""

import os
import re
from collections.abc import Iterator

from tunepatch.clblast import cpp, names
from tunepatch.clblast.constraints import get_default_parameter_names
from tunepatch.clblast.model import Entry
from tunepatch.clblast.names import DEFAULT, GLOBAL, NAME_LENGTH, BlockKey
from tunepatch.clblast.parser import is_generated_header
from tunepatch.clblast.rules.base import HeaderRule, LintedHeader, format_block_subject, format_row_subject
from tunepatch.core.formatting import format_count
from tunepatch.errors import format_suggestion
from tunepatch.linting.rule import Diagnostic

_KERNEL_NAME_PATTERN = re.compile(rb'"([^"]*+)"')
# Parameters that only some versions of a kernel have.
_LATER_PARAMETER_NAMES = ("GEMMK", "KREG")
_OTHER_PARAMETER_NAMES = {"xgemv": ["UNROLL1"]}


class MalformedHeaderRule(HeaderRule):
    """The header is not a well-formed database entry.

    No other rule can check such a file, so no option or baseline suppresses this finding.
    """

    name = "malformed-header"
    severity = "error"


class MisnamedEntry(HeaderRule):
    """The entry's kernel or precision is not that of its file's name.

    The library finds an entry by its exact kernel name and precision, so it would not find this one.
    """

    name = "misnamed-entry"
    severity = "error"

    def check_file(self, file: LintedHeader) -> Iterator[Diagnostic]:
        header = file.header
        for entry in header.entries if is_generated_header(header.path) else ():
            span = entry.start, entry.parameters_span[0]
            expected_name = "".join(word.capitalize() for word in entry.kernel.split("_"))
            match = _KERNEL_NAME_PATTERN.search(header.code, *span)
            if os.path.basename(header.path) != f"{entry}.hpp":
                yield Diagnostic(span, f"the entry is for {entry}, unlike the name of its file", str(entry))
            elif match and (actual_name := cpp.decode_string_literal(match[1])) != expected_name:
                message = f"the kernel is named '{actual_name}', but the library searches for '{expected_name}'"
                yield Diagnostic(span, message, str(entry))


class UnknownParameter(HeaderRule):
    """An entry lacks one of its kernel's parameters, and has an unknown one instead.

    The kernel then compiles with a built-in value, or the routine fails to find the parameter. Correct the spelling. An
    additional parameter, as `tunepatch clblast add-parameter` makes, is not reported.
    """

    name = "unknown-parameter"
    severity = "error"

    def check_file(self, file: LintedHeader) -> Iterator[Diagnostic]:
        for entry in file.header.entries:
            known_names = get_default_parameter_names(entry.kernel)
            missing_names = set(known_names).difference(entry.parameters, _LATER_PARAMETER_NAMES)
            for name in entry.parameters if not entry.is_fallback else ():
                if name in (*known_names, *_OTHER_PARAMETER_NAMES.get(entry.kernel, ())):
                    continue
                suggestion = format_suggestion(name, set(known_names).difference(entry.parameters))
                if suggestion or missing_names:
                    message = f"{entry.kernel} has no parameter {name}"
                    suffix = suggestion or f"; it lacks {', '.join(sorted(missing_names))}"
                    yield Diagnostic(entry.parameters_span, message + suffix, f"{name}/{entry}")


class DuplicateRow(HeaderRule):
    """A row, block or parameter repeats an earlier one, which hides it.

    The library uses the first. Remove one of the two.
    """

    name = "duplicate-row"
    severity = "error"

    def check_file(self, file: LintedHeader) -> Iterator[Diagnostic]:
        for entry in file.header.entries:
            for name in sorted({name for name in entry.parameters if entry.parameters.count(name) > 1}):
                yield Diagnostic(entry.parameters_span, f"the parameter {name} is named twice", f"{name}/{entry}")
            block_keys = set()
            for block in entry.blocks:
                if block.key in block_keys:
                    message = f"the block for {block.key} occurs twice"
                    yield Diagnostic(block.span, message, format_block_subject(entry, block.key))
                block_keys.add(block.key)
                row_names = set()
                for row in block.rows:
                    if row.name in row_names:
                        message = f"'{row.name}' is in {block.key} twice; the first row wins"
                        yield Diagnostic(row.span, message, format_row_subject(row))
                    row_names.add(row.name)


class MissingDefault(HeaderRule):
    """A block, a vendor or an entry has no default.

    A device without a row of its own then gets a less specific default, or an error.
    """

    name = "missing-default"
    severity = "error"

    def check_file(self, file: LintedHeader) -> Iterator[Diagnostic]:
        for entry in file.header.entries:
            for block in entry.blocks:
                if not any(row.name == DEFAULT for row in reversed(block.rows)):
                    message = f"{block.key} has no kDeviceNameDefault row"
                    yield Diagnostic(block.span, message, format_block_subject(entry, block.key))
            block_keys = {block.key for block in entry.blocks}
            for vendor in entry.vendors:
                if (key := BlockKey(vendor.name, vendor.type, DEFAULT)) not in block_keys:
                    message = f"{vendor.name} {vendor.type} has no 'default' architecture"
                    yield Diagnostic(vendor.span, message, format_block_subject(entry, key))
            if not any((vendor.name, vendor.type) == GLOBAL[:2] for vendor in entry.vendors):
                message = f"{entry} has no global default, so an unknown device gets an error"
                yield Diagnostic((entry.start, entry.body), message, str(entry))


class NameLength(HeaderRule):
    """A device name is empty, or is not padded or truncated to 50 bytes.

    The library stores and compares exactly 50 bytes. `tunepatch clblast add-device` writes names in that form.
    """

    name = "name-length"
    severity = "error"

    def check_file(self, file: LintedHeader) -> Iterator[Diagnostic]:
        for row in (row for entry in file.header.entries for row in entry.iter_rows()):
            if not row.is_default and (length := cpp.get_literal_size(row.match[1])) != NAME_LENGTH:
                message = f"the name '{row.name}' takes {format_count(length, 'byte')}, not {NAME_LENGTH}"
                yield Diagnostic(row.span, message, format_row_subject(row))
            elif not row.name:
                yield Diagnostic(row.span, "the name is empty", format_row_subject(row))


class UnreachableBlock(HeaderRule):
    """The library never searches a block, so its rows are not used.

    It replaces some vendor and architecture names before the search, and stops at the first block of a vendor and
    device type. Move the rows to the block that the message names.
    """

    name = "unreachable-block"
    severity = "warning"

    def check_file(self, file: LintedHeader) -> Iterator[Diagnostic]:
        for entry in file.header.entries:
            yield from self._check_entry(entry)

    def _check_entry(self, entry: Entry) -> Iterator[Diagnostic]:
        vendor_keys = set()
        for vendor in entry.vendors:
            subject = f"{vendor.name}/{vendor.type}/{entry}"
            if (searched_name := names.normalize_vendor(vendor.name)) != vendor.name:
                message = f"the library searches for '{searched_name}' instead of the vendor '{vendor.name}'"
                yield Diagnostic(vendor.span, message, subject)
            elif (vendor.name, vendor.type) in vendor_keys:
                message = f"{vendor.name} {vendor.type} has an earlier block, and the library searches only the first"
                yield Diagnostic(vendor.span, message, subject)
            vendor_keys.add((vendor.name, vendor.type))
            for block in vendor.blocks:
                architecture = block.key.architecture
                if architecture and (searched_name := names.normalize_architecture(architecture)) != architecture:
                    message = f"the library searches for '{searched_name}' instead of the architecture '{architecture}'"
                    yield Diagnostic(block.span, message, format_block_subject(entry, block.key))
