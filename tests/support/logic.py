"""Generated logic files, in every style in which they can be written."""

import json

import yaml
from hypothesis import strategies as st

NAME = "vega20_Cijk.yaml"
# Enough keys to make a solution as long as the fast parser expects of a real one.
_PADDING_PARAMETERS = {f"Parameter{number:02}": number for number in range(14)}
SHARED_TILE, SHARED_GROUP = [4, 4], {"Inner": 1, "Other": [1, 2]}
VALUES = st.sampled_from(
    [0, 1, 32, False, True, None, "", "N", "no", "a b", "it's: #1", 1.5, [8, 8], [], {"Inner": 2}, "é"]
)


@st.composite
def generate_logic(draw):
    """Generate the data of a logic file in list or dict form. Shared objects are dumped as anchors."""
    problem_type = {"Batched": True, "DataType": 1, "UseBeta": True}
    solutions = []
    for index in range(solution_count := draw(st.integers(1, 4))):
        optional_keys = {
            "Alpha": VALUES,
            "StaggerU": VALUES,
            "Zeta": VALUES,
            "Tile": st.sampled_from([SHARED_TILE, [2, 2]]),
        }
        optional_keys["Group"] = st.sampled_from([SHARED_GROUP, {"Inner": 3}, {"Other": 0}, {}])
        solution = draw(st.fixed_dictionaries({}, optional=optional_keys)) | _PADDING_PARAMETERS
        solution_problem_type = problem_type if draw(st.integers(0, 5)) == 0 else dict(problem_type)
        solution |= {
            "ISA": [9, 0, 6],
            "Name": f"s{index}",
            "ProblemType": solution_problem_type,
            "SolutionIndex": index,
        }
        solutions.append(dict(sorted(solution.items())))
    solution_indices = draw(st.lists(st.integers(0, solution_count - 1), max_size=6))
    table = [
        [[size + 1, 8, 1, 8], [solution_index, size + 0.5]] for size, solution_index in enumerate(solution_indices)
    ]
    if draw(st.booleans()):
        return [
            {"MinimumRequiredVersion": "4.33.0"},
            "vega20",
            "gfx906",
            ["Device 66a0"],
            problem_type,
            solutions,
            [2, 3, 0, 1],
            table,
            None,
        ]
    header = {"MinimumRequiredVersion": "5.0.0", "ScheduleName": "vega20", "ArchitectureName": "gfx906"}
    body = {
        "DeviceNames": ["Device 66a0"],
        "ProblemType": problem_type,
        "Solutions": solutions,
        "IndexOrder": [2, 3, 0, 1],
    }
    return header | body | {"ExactLogic": table, "RangeLogic": None}


def _add_comments(text):
    return "# A licence.\n\n" + "".join(
        f"{line}  # note\n# Old: 1\n" if number % 3 == 0 else f"{line}\n"
        for number, line in enumerate(text.splitlines())
    )


def _dump_yaml(data, **options):
    return yaml.dump(data, **{"default_flow_style": None, "sort_keys": False, "allow_unicode": True} | options)


STYLES = {
    "tensile": _dump_yaml,
    "narrow": lambda data: _dump_yaml(data, width=24),
    "block": lambda data: _dump_yaml(data, default_flow_style=False),
    "flow": lambda data: _dump_yaml(data, default_flow_style=True),
    "indented": lambda data: _dump_yaml(data, indent=4),
    "marked": lambda data: _dump_yaml(data, explicit_start=True, explicit_end=True),
    "json": lambda data: json.dumps(data, indent=2),
    "compact json": json.dumps,
    "commented": lambda data: _add_comments(_dump_yaml(data, width=1000)),
    "commented block": lambda data: _add_comments(_dump_yaml(data, default_flow_style=False)),
    "crlf": lambda data: _dump_yaml(data).replace("\n", "\r\n"),
    "bom": lambda data: "\ufeff" + _dump_yaml(data),
    "no final newline": lambda data: _dump_yaml(data).rstrip("\n"),
}
styles = st.sampled_from(sorted(STYLES)).map(STYLES.get)


def load_with_pyyaml(text):
    """Load `text` as Tensile does, with aliases expanded into copies."""
    return json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)))


def to_typed_json(data):
    """Serialize `data` for a comparison that distinguishes 0 from False."""
    return json.dumps(data, sort_keys=True)


def get_section(data, name):
    return data[name] if isinstance(data, dict) else data[{"ProblemType": 4, "Solutions": 5, "ExactLogic": 7}[name]]
