"""Generate large logic files from the header and solutions of a corpus file.

python -m bench.scale TEMPLATE OUTPUT_DIRECTORY [--megabytes 5500] [--files 2500]
"""

import argparse
import itertools
import textwrap
from pathlib import Path

import yaml

MEGABYTE = 10**6
LARGE_FILE_MEGABYTES = (100, 100, 10, 10, 50, 50, 20, 20)  # in pairs, since the two forms alternate
ROW_BYTES = 52
_HEADER_KEYS = ("MinimumRequiredVersion", "ScheduleName", "ArchitectureName", "DeviceNames", "ProblemType")
_INDEX_PLACEHOLDER = "987654321"


def _dump_yaml(data):
    return yaml.dump(data, Dumper=yaml.CSafeDumper, default_flow_style=None, sort_keys=False)


class LogicGenerator:
    """Writes logic files in list or dict form. The template is a tensilelite file in list form with a size table."""

    def __init__(self, template_path, is_dict_form):
        self.is_dict_form = is_dict_form
        sections = yaml.load(Path(template_path).read_bytes(), yaml.CSafeLoader)
        self.solution_texts = [self._format_solution(solution) for solution in sections[5]]
        if is_dict_form:
            header = dict(zip(_HEADER_KEYS, sections, strict=False)) | {"MinimumRequiredVersion": "5.0.0"}
            header |= {"CUCount": None, "DefaultSolution": {"GlobalSplitU": 1}}
            self.prefix = _dump_yaml(header) + "Solutions:\n"
            self.separator = f"IndexOrder: {sections[6]}\nExactLogic:\n"
            self.suffix = f"RangeLogic: null\nTileSelectionIndices: null\nPerfMetric: {sections[10]}\n"
            self.suffix += f"LibraryType: {sections[11]}\n"
        else:
            self.prefix = _dump_yaml(sections[:5])
            self.separator = f"- {sections[6]}\n"
            self.suffix = f"- null\n- null\n- {sections[10]}\n- {sections[11]}\n"

    def _format_solution(self, solution):
        # WorkGroupMapping makes the identity of each copy distinct.
        solution = solution | dict.fromkeys(["SolutionIndex", "WorkGroupMapping"], int(_INDEX_PLACEHOLDER))
        solution["SolutionNameMin"] += f"_WGM{_INDEX_PLACEHOLDER}"
        if self.is_dict_form:
            solution.pop("ProblemType", None)
            return _dump_yaml([{"SolutionIndex": None, "SolutionNameMin": None} | solution])
        return textwrap.indent(_dump_yaml([solution]), "  ")

    def _write_items(self, file, items):
        if not self.is_dict_form:
            file.write("-" + next(items)[1:])
        file.writelines(items)

    def write_file(self, path, solution_count, row_indices, speed=1000.5):
        """Write one row per member of `row_indices`, which determines the row's size."""
        indent = "" if self.is_dict_form else "  "
        solutions = (
            text.replace(_INDEX_PLACEHOLDER, str(index))
            for index, text in zip(range(solution_count), itertools.cycle(self.solution_texts))
        )
        rows = (
            f"{indent}- - [{1024 + index // 1000 * 8}, {1024 + index % 1000 * 8}, 1, 4096]\n"
            f"{indent}  - [{index % solution_count}, {speed}]\n"
            for index in row_indices
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            file.write(self.prefix)
            self._write_items(file, solutions)
            file.write(self.separator)
            self._write_items(file, rows)
            file.write(self.suffix)

    def write_file_of_size(self, path, byte_count, table_fraction):
        """Write about `byte_count` bytes, `table_fraction` of them in the size table. Return the row count."""
        solution_bytes = sum(map(len, self.solution_texts)) / len(self.solution_texts)
        solution_count = max(1, round(byte_count * (1 - table_fraction) / solution_bytes))
        row_count = max(solution_count, round(byte_count * table_fraction / ROW_BYTES))
        self.write_file(path, solution_count, range(row_count))
        return row_count


def compute_file_sizes(total_bytes, file_count):
    """Put up to half of `total_bytes` in files of 10 to 100 MB, and divide the rest equally."""
    sizes = []
    for megabytes in itertools.islice(itertools.cycle(LARGE_FILE_MEGABYTES), file_count - 1):
        if sum(sizes) + megabytes * MEGABYTE <= total_bytes / 2:
            sizes.append(megabytes * MEGABYTE)
    remaining_count = file_count - len(sizes)
    return sizes + [(total_bytes - sum(sizes)) // remaining_count] * remaining_count


def generate_tree(template_path, output_directory, total_bytes, file_count):
    generators = [LogicGenerator(template_path, is_dict_form) for is_dict_form in (False, True)]
    for index, byte_count in enumerate(compute_file_sizes(total_bytes, file_count)):
        path = output_directory / f"Logic/{index // 100}/aquavanjaram_Cijk_{index}.yaml"
        generators[index % 2].write_file_of_size(path, byte_count, table_fraction=0.3)


def generate_merge_input(template_path, output_directory, byte_count, incoming_size_count):
    """Write target/ and incoming/, with one file each. Half of the incoming sizes are already in the target."""
    generator = LogicGenerator(template_path, is_dict_form=False)
    name = "aquavanjaram_Cijk.yaml"
    row_count = generator.write_file_of_size(output_directory / "target" / name, byte_count, table_fraction=0.9)
    existing_count = incoming_size_count // 2
    existing_rows = range(0, row_count, row_count // existing_count)[:existing_count]
    new_rows = range(row_count, row_count + incoming_size_count - existing_count)
    generator.write_file(output_directory / "incoming" / name, 97, [*existing_rows, *new_rows], speed=2000.5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Generate a tree of logic files.")
    parser.add_argument("template", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--megabytes", type=int, default=5500)
    parser.add_argument("--files", type=int, default=2500)
    options = parser.parse_args()
    generate_tree(options.template, options.output_directory, options.megabytes * MEGABYTE, options.files)
