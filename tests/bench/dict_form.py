"""Convert a tree to upstream's dict form of 2026, for which there is no corpus. Lines are moved, not dumped again."""

import re
from hashlib import sha256

from support.corpus import SHARED
from tunepatch.tensile.model.logic_file import parse_logic_file
from tunepatch.tensile.model.solution import LEADING_KEYS

ENTRY_PATTERN = re.compile(r"(?m)^  (\w+):.*\n(?:  [ -].*\n)*")


def convert_tree(source_directory, target_directory):
    """Files that have aliases, no solution, or the dict form already are omitted."""
    template = (SHARED / "corpus/hipblaslt-2026-range.yaml").read_text()
    defaults = template[template.index("DefaultSolution:") : template.index("\nSolutions:") + 1]
    for path in source_directory.rglob("*.yaml"):
        logic = parse_logic_file(path.read_bytes())
        if logic.is_list_form and logic.solutions and not logic.alias_spans:
            relative_path = path.relative_to(source_directory)
            (target_directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
            (target_directory / relative_path).write_text(format_logic(logic, defaults, relative_path))


def format_logic(logic, defaults, path):
    solutions = "".join(format_solution(solution, defaults, path) for solution in logic.solutions)
    table = logic.size_table.text.decode() or "null"
    table = "\n" + table.replace("\n  ", "\n") if table.startswith("-") else f" {table}"
    return (
        f"MinimumRequiredVersion: 5.0.0\nScheduleName: {logic.get_value('ScheduleName')}\n"
        f"ArchitectureName: {logic.architecture}\nCUCount: null\nDeviceNames: [Device 75a0]\n"
        f"ProblemType:\n  {logic.problem_type.text.decode()}\n{defaults}Solutions:\n{solutions}"
        f"IndexOrder: {logic.index_order or 'null'}\nExactLogic:{table}\nRangeLogic: null\n"
        f"TileSelectionIndices: null\nPerfMetric: DeviceEfficiency\nLibraryType: {logic.library_type}\n"
    )


def format_solution(solution, defaults, path):
    text = "  " + solution.text.decode().replace("\n  ", "\n") + "\n"
    entries = {match[1]: match[0] for match in ENTRY_PATTERN.finditer(text) if match[1] != "ProblemType"}
    entries["SolutionUID"] = f"  SolutionUID: 0u{sha256(f'{path} {solution.index}'.encode()).hexdigest()[:10]}\n"
    leading_entries = [entries.pop(key) for key in LEADING_KEYS if key in entries]
    default_lines = set(defaults.splitlines(keepends=True))
    return "-" + "".join(leading_entries + [entry for entry in entries.values() if entry not in default_lines])[1:]
