"""Small logic files with chosen violations, and access to lint results."""

import yaml

import tunepatch
from support.running import write_files

LITE_PATH = "Logic/asm_full/Equality/aquavanjaram_Cijk.yaml"


def make_solution(index, **keys):
    """Return a solution that differs from those with another `index`."""
    defaults = {"DepthU": 8 << index, "ISA": [9, 4, 2], "KernelLanguage": "Assembly"}
    return defaults | {"SolutionIndex": index, "SolutionNameMin": f"kernel{index}"} | keys


def format_logic(solutions, rows=None, hardware="gfx942", library_type="Equality", devices=("Device 74a0",)):
    """Return a tensilelite file. By default, each solution has one row. A row is (M, solution index, speed)."""
    if rows is None:
        rows = [(64 * (index + 1), index, 1.5) for index in range(len(solutions))]
    table = [[[size, 64, 1, 64], [index, speed]] for size, index, speed in rows]
    header = [{"MinimumRequiredVersion": "4.33.0"}, "aquavanjaram", hardware, list(devices)]
    problem_type = {"Batched": True, "IndexAssignmentsA": [0, 3, 2], "TransposeA": False}
    items = [*header, problem_type, solutions, [2, 3, 0, 1], table, None, None, "DeviceEfficiency", library_type]
    return yaml.dump(items, default_flow_style=None, sort_keys=False)


def write_logic(root, solutions, rows=None, path=LITE_PATH, **options):
    return write_files(root, {path: format_logic(solutions, rows, **options)})


def load_logic(root, path=LITE_PATH):
    return yaml.safe_load((root / path).read_text())


def list_rule_names(root, **options):
    return [finding.rule for finding in tunepatch.lint(root, jobs=1, **options).findings]
