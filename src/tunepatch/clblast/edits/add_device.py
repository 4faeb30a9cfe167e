from tunepatch.clblast import devices, queries
from tunepatch.clblast.editor import DatabaseEditor
from tunepatch.clblast.model import Entry, Row
from tunepatch.clblast.names import DEFAULT, GLOBAL, BlockKey
from tunepatch.core.change_set import ChangeSet
from tunepatch.editing.edit import EditResult
from tunepatch.errors import AlreadyAppliedError, TunepatchError


class AddDevice(devices.TuningEdit):
    """Add rows for a device.

    They go in the blocks of `like`, or under the given vendor, type and architecture, in new blocks if need be. Without
    `like`, a parameter that `values` leaves out keeps the value that the library currently selects.
    """

    name = "clblast.add-device"
    example = "'GeForce RTX 2090' --like 'Quadro T2000'"

    def validate_parameters(self) -> None:
        super().validate_parameters()
        if self.row_name in (DEFAULT, ""):
            raise TunepatchError("every block has its default row already; change it with clblast.retune")
        if self.architecture == devices.WILDCARD and not self.like:
            raise TunepatchError("architecture '*' requires like, which determines the architectures; name one instead")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        entries = self.read_selected_entries(changes)
        editor = DatabaseEditor(changes)
        if self.like:
            rows = self._select_source_rows(entries)
            self.require_known_parameters([row.block.entry for row in rows])
            block_keys = {
                block_key: self._get_target_block_key(entries, block_key)
                for block_key in devices.collect_block_keys(rows)
            }
            for row in rows:
                entry = row.block.entry
                self._add_row(
                    editor, entry, block_keys[row.block.key], row.parameters | self.get_parameter_overrides(entry)
                )
            copied_entries = {row.block.entry for row in rows}
            for entry in entries:
                if entry not in copied_entries:
                    editor.add_note(f"'{self.like}' has no row to copy", entry)
        else:
            self.require_known_parameters(entries)
            block_key = self._get_target_block_key(entries, self._get_current_block_key(entries))
            for entry in filter(self.get_parameter_overrides, entries):
                current_row, overrides = (
                    queries.find_effective_row(entry, block_key, self.row_name),
                    self.get_parameter_overrides(entry),
                )
                if current_row.is_default and (
                    inherited_names := [name for name in entry.parameters if name not in overrides]
                ):
                    editor.add_note(
                        f"{', '.join(inherited_names)} taken from the {queries.describe_match(current_row)}", entry
                    )
                self._add_row(editor, entry, block_key, current_row.parameters | overrides)
        return editor.flush_splices()

    def _select_source_rows(self, entries: list[Entry]) -> list[Row]:
        """Select among the blocks of `like` by the filters if they match any. Otherwise they only name the target."""
        if not devices.filter_rows(entries, self.source_name, devices.BlockFilter()) and self._is_present(entries):
            raise AlreadyAppliedError(f"'{self.device}' is there already, but '{self.like}' is not; check like")
        if not self.like_architecture and devices.filter_rows(entries, self.source_name, self.filter):
            return devices.find_device_rows(entries, self.source_name, self.filter)
        return list(self.find_source_rows(entries).values())

    def _is_present(self, entries: list[Entry]) -> bool:
        return bool(devices.filter_rows(entries, self.row_name, self.filter))

    def _get_current_block_key(self, entries: list[Entry]) -> BlockKey:
        if self._is_present(entries):
            return devices.find_device_rows(entries, self.row_name, self.filter)[0].block.key
        if not self.filter.vendor:
            raise TunepatchError(f"say where '{self.device}' belongs, with like or with vendor, type and architecture")
        vendor = self._get_target_block_key(entries, GLOBAL).vendor
        return BlockKey(vendor, self.filter.type or queries.infer_device_type(entries, vendor, self.row_name), DEFAULT)

    def _get_target_block_key(self, entries: list[Entry], source_key: BlockKey) -> BlockKey:
        """Return `source_key` with the parts that the filters override, in the headers' spelling."""
        if self.filter.matches_block(source_key):
            return source_key
        if not devices.BlockFilter(self.filter.vendor).matches_block(source_key):  # architectures are a vendor's own
            source_key = source_key._replace(architecture=DEFAULT)
        spellings = {part.casefold(): part for entry in entries for block in entry.blocks for part in block.key}
        arguments = [None if argument == devices.WILDCARD else argument for argument in self.filter]
        return BlockKey(
            *(
                spellings.get(argument.casefold(), argument) if argument else part
                for argument, part in zip(arguments, source_key, strict=True)
            )
        )

    def _add_row(self, editor: DatabaseEditor, entry: Entry, block_key: BlockKey, parameters: dict[str, int]) -> None:
        existing_row = entry.get_row(block_key, self.row_name)
        if not existing_row:
            editor.add_row(entry, block_key, self.row_name, parameters)
        elif existing_row.parameters != parameters:
            message = f"'{self.row_name}' has a row here already, with other values; change it with clblast.retune"
            editor.overwrite_errors.append(TunepatchError(message, entry.header.path, existing_row.line))
            editor.update_row(existing_row, parameters)
