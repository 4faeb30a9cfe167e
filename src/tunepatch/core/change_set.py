"""Pending changes to a tree. They are stored as splices, and can be read as the tree that they would produce."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import NamedTuple

from tunepatch.core.source_tree import DirectoryTree, SourceTree, is_listed_under
from tunepatch.core.splice import Splice, apply_splices, compose_splices, normalize_splices
from tunepatch.core.tree_scan import Result, map_file_contents, map_paths
from tunepatch.errors import add_error_location


class Content(NamedTuple):
    """A file as splices of the base tree's file `origin`, or of an empty file if that is None."""

    origin: str | None
    splices: Iterable[Splice] = ()  # sorted; false if there are none


class ChangeSet(SourceTree):
    def __init__(self, base: SourceTree) -> None:
        self.base = base
        self.root, self.stat_signatures = base.root, base.stat_signatures
        self.recovery_notes = base.recovery_notes
        self.contents: dict[str, Content | None] = {}  # None: deleted
        self.input_paths: frozenset[str] = frozenset()  # files and directories that edits read, and must not change

    @property
    def paths(self) -> list[str]:
        """The sorted paths of the modified, new and deleted files."""
        return sorted(self.contents)

    def get_base_and_splices(self, path: str) -> tuple[bytes, Iterable[Splice]]:
        """Return the content of the origin of `path`, and the splices that turn it into the current content."""
        content = self._get_content(path)
        return (b"" if content.origin is None else self.base.read_bytes(content.origin)), content.splices

    def read_bytes(self, path: str) -> bytes:
        if self.contents and self.is_link(path) and self.contents.get(target := self.resolve_path(path)):
            path = target
        return apply_splices(*self.get_base_and_splices(path)) if path in self.contents else self.base.read_bytes(path)

    def read_prefix(self, path: str, max_size: int) -> bytes:
        is_unchanged = path not in self.contents and not self.is_link(path)
        return self.base.read_prefix(path, max_size) if is_unchanged else super().read_prefix(path, max_size)

    def is_file(self, path: str) -> bool:
        return self.contents[path] is not None if path in self.contents else self.base.is_file(path)

    def is_link(self, path: str) -> bool:
        return self.base.is_link(path)

    def is_real_directory(self, directory: str) -> bool:
        return self.base.is_real_directory(directory)

    def is_recipe(self, path: str) -> bool:
        origin = content.origin if (content := self.contents.get(path)) else path
        return super().is_recipe(path) if origin is None else self.base.is_recipe(origin)

    def get_mode(self, path: str) -> int | None:
        origin = self._get_content(path).origin
        return None if origin is None else self.base.get_mode(origin)

    def list_files(self, top: str) -> list[str]:
        unchanged = [path for path in self.base.list_files(top) if path not in self.contents]
        return unchanged + [path for path, content in self.contents.items() if content and is_listed_under(top, path)]

    def is_directory(self, path: str) -> bool:
        return self.base.is_directory(path) or super().is_directory(path)

    def resolve_path(self, argument: str) -> str:
        return self.base.resolve_path(argument)

    def get_directory(self) -> DirectoryTree:
        """Return the directory tree below this change set and any that it is based on."""
        base = self.base.get_directory() if isinstance(self.base, ChangeSet) else self.base
        if not isinstance(base, DirectoryTree):
            raise TypeError(f"the base tree {base.root} is not on disk")
        return base

    def stage_splices(self, path: str, data: bytes, splices: Iterable[Splice]) -> None:
        """Apply `splices` to the file `path`, whose current content is `data`."""
        with add_error_location(path):
            if content := self._make_spliced_content(path, data, splices):
                self._store_content(path, content)

    def stage_rewrites(
        self, function: Callable[[str, bytes], tuple[Iterable[Splice], Result]], paths: Sequence[str]
    ) -> list[Result]:
        """Modify `paths` in parallel. `function` returns a file's splices and a result; the results are returned."""

        def compute_content(path: str, data: bytes) -> tuple[Content | None, Result]:
            splices, result = function(path, data)
            return self._make_spliced_content(path, data, splices), result

        outcomes = list(map_file_contents(self, compute_content, paths))
        for path, (content, _) in zip(paths, outcomes, strict=True):
            if content:
                self._store_content(path, content)
        return [result for _, result in outcomes]

    def stage_copy(self, source: str, target: str) -> None:
        self._store_content(target, self._get_content(source))

    def find_differing_paths(self, other: SourceTree, paths: Iterable[str]) -> list[str]:
        """Return the sorted `paths` whose existence or content differs in `other`."""

        def is_different(path: str) -> bool:
            exists = self.is_file(path)
            return exists != other.is_file(path) or (exists and self.read_bytes(path) != other.read_bytes(path))

        paths = sorted(paths)
        return list(compress(paths, map_paths(self, is_different, paths)))

    def stage_write(self, path: str, data: bytes) -> None:
        """Create or overwrite the file `path` with `data`."""
        if not self.is_file(path):
            self._store_content(path, Content(None, [(0, 0, data)]))
        else:
            old = self.read_bytes(path)
            self.stage_splices(path, old, [(0, len(old), data)])

    def stage_deletion(self, path: str) -> None:
        self.validate_path_in_root(path)
        if self.base.is_file(path):
            self.contents[path] = None
        else:
            del self.contents[path]

    def create_snapshot(self) -> "ChangeSet":
        """Return an independent copy of this change set."""
        snapshot = ChangeSet(self.base)
        snapshot.contents, snapshot.input_paths = self.contents.copy(), self.input_paths
        return snapshot

    def _get_content(self, path: str) -> Content:
        return self.contents.get(path) or Content(path)

    def _make_spliced_content(self, path: str, data: bytes, splices: Iterable[Splice]) -> Content | None:
        if not splices or not (effective_splices := normalize_splices(data, splices)):
            return None
        content = self._get_content(path)
        if content.splices:
            effective_splices = compose_splices(*self.get_base_and_splices(path), effective_splices, data)
        return Content(content.origin, effective_splices or ())

    def _store_content(self, path: str, content: Content) -> None:
        self.validate_path_in_root(path)
        self.contents[path] = content
        # A file that was deleted or moved may be restored to its original content.
        if content == Content(path) or (
            content.origin != path and self.base.is_file(path) and self.read_bytes(path) == self.base.read_bytes(path)
        ):
            del self.contents[path]
