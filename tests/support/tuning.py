"""Logic files described by their tuning: which named solution serves which size."""

from support.logic import STYLES
from support.reference_model import load_reference

PROBLEM_TYPE = {"Batched": True, "DataType": 0, "IndexAssignmentsA": [0, 3, 2], "UseBias": 1}


def make_solution(number, **keys):
    """The solutions of different numbers differ in name and identity."""
    solution = {"DepthU": number, "KernelLanguage": "Assembly", "StaggerU": 32, "WorkGroup": [16, 16, 1]}
    return solution | {"CustomKernelName": "", "SolutionNameMin": f"kernel{number}"} | keys


def build_logic(rows, solutions=None, *, form="list", library_type="Equality", defaults=None, **sections):
    """Each row is (M, solution number, speed), where M can also be a whole size.

    `solutions` maps numbers to solutions in file order; by default it has those that the rows use.
    """
    if solutions is None:
        solutions = {number: make_solution(number) for _, number, _ in rows}
    indices = {number: index for index, number in enumerate(solutions)}
    content = {
        "MinimumRequiredVersion": "4.33.0",
        "ScheduleName": "aquavanjaram",
        "ArchitectureName": "gfx942",
        "DeviceNames": ["Device 0049"],
        "ProblemType": dict(PROBLEM_TYPE),
        "DefaultSolution": defaults or {},
        "Solutions": [{"SolutionIndex": indices[number]} | solution for number, solution in solutions.items()],
        "IndexOrder": [2, 3, 0, 1],
        "ExactLogic": [[expand_size(size), [indices[number], speed]] for size, number, speed in rows],
        "RangeLogic": None,
        "TileSelectionIndices": None,
        "PerfMetric": "DeviceEfficiency",
        "LibraryType": library_type,
    } | sections
    if form == "dict":
        return content
    del content["DefaultSolution"]
    content["MinimumRequiredVersion"] = {"MinimumRequiredVersion": content["MinimumRequiredVersion"]}
    copies = (solution | {"ProblemType": _copy(content["ProblemType"])} for solution in content["Solutions"])
    content["Solutions"] = [dict(sorted(solution.items())) for solution in copies]
    return list(content.values())


def _copy(mapping):
    return {key: list(value) if isinstance(value, list) else value for key, value in mapping.items()}


def expand_size(size):
    return [size, 8, 1, 8] if isinstance(size, int) else list(size)


def format_logic(*arguments, style="tensile", **options):
    return STYLES[style](build_logic(*arguments, **options))


def read_rows(text):
    """Return the (M, solution number, speed) of each row, as PyYAML reads the file."""
    sizes = load_reference(text).sizes
    return [(size[0], dict(identity)["DepthU"], speed) for size, rows in sizes.items() for identity, speed in rows]


def read_solution_numbers(text):
    return sorted(dict(identity)["DepthU"] for identity in load_reference(text).identities)
