"""The options of `check` and `lint`, from tunepatch.toml and from the caller."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple

from tunepatch.core.source_tree import SourceTree
from tunepatch.core.text import require_line_feeds, require_utf8
from tunepatch.core.tree_scan import configure_scans, get_scan_settings
from tunepatch.errors import TunepatchError, add_error_location, format_suggestion

CommandName = Literal["check", "lint"]
# A key of a later file overrides that of an earlier one, so a package overrides its upstream.
CONFIGURATION_PATHS = ("tunepatch.toml", "debian/tunepatch.toml")
OUTPUT_FORMATS = ("text", "json", "github", "sarif")
_COMMON_KEYS = ("paths", "exclude", "baseline", "since", "format", "jobs")
_TABLE_KEYS = {
    "check": (*_COMMON_KEYS, "forbid", "require-architecture", "logic-only"),
    "lint": (*_COMMON_KEYS, "select", "extend-select", "ignore", "strict", "verbose", "clblast-version"),
}
_COMMAND_LINE_KEYS = ("write-baseline", "fix", "diff", "changed", "list-rules", "directory", "no-config")
_COMMA_SEPARATED_KEYS = ("select", "extend-select", "ignore", "require-architecture")
_MAX_JOB_COUNT = 256


class Settings(NamedTuple):
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    baseline: str | None = None  # a path on disk
    configured_baseline: str | None = None  # a path in the tree, used unless `baseline` is set
    write_baseline: str | None = None
    since: str | None = None
    changed_paths: tuple[str, ...] | None = None  # the files of a commit, which narrow `paths`
    format: str = "text"
    jobs: int | None = None

    forbid: tuple[str, ...] = ()
    require_architecture: tuple[str, ...] = ()
    logic_only: bool = False

    select: tuple[str, ...] = ()
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    # The rules that the caller selected. A configuration file cannot ask for a fix that changes a kernel.
    requested_rules: tuple[str, ...] = ()
    rule_origins: Mapping[str, str] = {}  # the configuration file that names each rule, for error messages
    is_fixing: bool = False  # whether the rules run for their fixes
    strict: bool = False
    verbose: bool = False
    clblast_version: str | None = None


def load_settings(tree: SourceTree, command: CommandName, use_config: bool = True, **options: Any) -> Settings:
    """Return the table `command` of the tree's configuration, overridden by each of `options` that is set."""
    values: dict[str, Any] = {}
    rule_origins: dict[str, str] = {}
    for path in filter(tree.is_file, CONFIGURATION_PATHS if use_config else ()):
        with add_error_location(path):
            table = _parse_configuration(tree.read_bytes(path)).get(command, {})
        values |= table
        for key in table.keys() & {"select", "extend_select", "ignore"}:
            rule_origins |= dict.fromkeys(map(str.lower, table[key]), path)
    values["configured_baseline"] = values.pop("baseline", None)
    requested_rules = tuple(map(str.lower, options.get("select") or ()))
    enabled_rules = {*requested_rules, *map(str.lower, options.get("extend_select") or ())}
    values["ignore"] = tuple(name for name in values.get("ignore", ()) if name.lower() not in enabled_rules)
    if requested_rules:
        values.pop("extend_select", None)
    if options.get("write_baseline"):
        values.pop("since", None)
    values |= {key: value for key, value in options.items() if value not in (None, ())}
    values |= {"changed_paths": options.get("changed_paths"), "requested_rules": requested_rules}
    return Settings(**values, rule_origins=rule_origins)


def apply_job_count(settings: Settings) -> AbstractContextManager[None]:
    """Return a context in which scans use `settings.jobs` processes."""
    return configure_scans(get_scan_settings()._replace(job_count=settings.jobs))


def _parse_configuration(data: bytes) -> dict[str, dict[str, Any]]:
    import tomllib

    require_utf8(data)
    require_line_feeds(data)
    text = data.decode("utf-8-sig")
    try:
        tables = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise TunepatchError(f"invalid TOML: {error}", hint="correct it") from error
    for name, table in tables.items():
        if name not in _TABLE_KEYS or not isinstance(table, dict):
            message = f"'{name}' is not the table [check] or [lint]"
            raise TunepatchError(message, line=_find_key_line(text, name), hint="put each key in one of those tables")
    return {name: _convert_table(name, table, text) for name, table in tables.items()}


def _convert_table(table_name: str, table: Mapping[str, object], text: str) -> dict[str, object]:
    values, known_keys = {}, _TABLE_KEYS[table_name]
    for key, value in table.items():
        line = _find_key_line(text, key, table_name)
        if key in _COMMAND_LINE_KEYS:
            raise TunepatchError(f"'{key}' cannot be configured", line=line, hint=f"pass --{key} to the command")
        if key not in known_keys:
            suggestion = format_suggestion(key, known_keys, "its keys are " + ", ".join(known_keys))
            raise TunepatchError(f"[{table_name}] has no key '{key}'{suggestion}", line=line)
        values[key.replace("-", "_")] = _convert_value(key, value, line)
    return values


def _convert_value(key: str, value: object, line: int | None) -> object:
    default = Settings._field_defaults[key.replace("-", "_")]
    if isinstance(default, tuple):
        items: list[Any] = value if isinstance(value, list) else [value]
        if all(isinstance(item, str) and item.strip() for item in items):
            return tuple(re.findall(r"[^,\s]+", ",".join(items)) if key in _COMMA_SEPARATED_KEYS else items)
        is_valid, expected = False, "a string or a list of strings"
    elif isinstance(default, bool):
        is_valid, expected = isinstance(value, bool), "true or false"
    elif key == "jobs":
        is_valid, expected = type(value) is int and 0 < value <= _MAX_JOB_COUNT, f"a number from 1 to {_MAX_JOB_COUNT}"
    elif key == "format":
        is_valid, expected = value in OUTPUT_FORMATS, "one of " + ", ".join(OUTPUT_FORMATS)
    else:
        is_valid, expected = isinstance(value, str) and bool(value) and "\0" not in value, "a string"
    if not is_valid:
        raise TunepatchError(f"'{key}' takes {expected}, not {value!r:.80}", line=line)
    return value


def _find_key_line(text: str, key: str, table_name: str | None = None) -> int | None:
    """tomllib keeps no positions, so this searches the text after the table's heading."""
    start = max(text.find(f"[{table_name}]"), 0)
    match = re.compile(rf"""(?m)^[ \t\["']*+{re.escape(key)}["' \t]*+[=\].]""").search(text, start)
    return text.count("\n", 0, match.end()) + 1 if match else None
