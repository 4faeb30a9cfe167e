"""`run`, and the command that is derived from each edit's parameters. They share their output options."""

from itertools import takewhile
from typing import Any

import click

from tunepatch.cli import output
from tunepatch.cli.base_command import Command
from tunepatch.cli.options import (
    add_tree_options,
    combine_decorators,
    hide_progress_on_terminal,
    open_source_tree,
    parse_pairs,
    read_input,
    split_commas,
)
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.core.unified_diff import iter_file_diffs
from tunepatch.editing import parameter_types, registry
from tunepatch.editing.edit import EditParameter
from tunepatch.editing.patch_info import PatchInfo, validate_field
from tunepatch.editing.plan import Plan, Recipe, make_plan
from tunepatch.errors import TunepatchError

_HEADER_OPTIONS = {
    "subject": "For the header: a one-line summary.",
    "author": "For the header: 'Name <address>' (default: DEBFULLNAME and DEBEMAIL).",
    "date": "For the header: the date (default: SOURCE_DATE_EPOCH, else none).",
    "description": "For the header: why the change is made.",
}
_add_output_options = combine_decorators(
    click.option("-i", "--in-place", is_flag=True, help="Change the files, all of them or none."),
    click.option("--quilt", metavar="NAME", help="Write debian/patches/NAME and add it to the series."),
    click.option("--check", is_flag=True, help="Write nothing, and exit 1 if anything would change."),
    click.option(
        "-p", "--show-function", is_flag=True, help="Name the function after each @@, as Debian's quiltrc does."
    ),
    click.option("--header", is_flag=True, help="Print a header for git am. The next five options imply it."),
    *(click.option(f"--{name}", metavar="TEXT", help=text) for name, text in _HEADER_OPTIONS.items()),
    click.option(
        "--field", metavar="NAME=VALUE", multiple=True, help="For the header: a DEP-3 field, such as Forwarded=no."
    ),
    add_tree_options,
)


@click.command("run", cls=Command, example="debian/tunepatch/dfsg.yaml --quilt no-replacement-kernels.patch")
@click.argument("recipe", type=click.Path(readable=False))
@_add_output_options
def run(recipe: str, **options: Any) -> int:
    """Run the edits of a recipe, in order.

    RECIPE is relative to the working directory, or - for standard input.
    """
    from tunepatch.editing.recipe import parse_recipe

    return _run_recipe(parse_recipe(*read_input(recipe)), **options)


def make_edit_command(name: str) -> click.Command:
    edit_class = registry.get_edit_class(name)
    parameters = edit_class.get_parameters()
    positionals = [parameter for parameter in parameters if parameter.positional]

    def run_edit(words: tuple[str, ...], **options: Any) -> int:
        raw_values = {parameter.name: options.pop(parameter.attribute) for parameter in parameters}
        raw_values["paths"] += _assign_positionals(words, positionals, raw_values)
        arguments = {}
        for parameter in parameters:
            if raw_values[parameter.name] not in (None, (), False):
                arguments[parameter.name] = _parse_argument(parameter, raw_values[parameter.name])
            elif parameter.required:
                label = _get_metavar(parameter) if parameter.positional else f"--{parameter.name}"
                raise click.UsageError(f"Missing {label}")
        return _run_recipe(Recipe([registry.make_edit(name, arguments)]), **options)

    argument = click.Argument(["words"], nargs=-1, metavar=_format_usage(positionals), type=click.Path(readable=False))
    argument_help = "".join(f"\n{_get_metavar(parameter)}: {parameter.help}" for parameter in positionals)
    return click.command(
        name.partition(".")[2],
        cls=Command,
        example=edit_class.example,
        help=edit_class.get_description() + (f"\n\n\b{argument_help}" if argument_help else ""),
        params=[argument, *map(_make_option, parameters)],
    )(_add_output_options(run_edit))


def _get_metavar(parameter: EditParameter) -> str:
    return parameter.metavar or parameter.name.upper()


def _format_usage(positionals: list[EditParameter]) -> str:
    words = list(map(_get_metavar, positionals))
    last = positionals[-1] if positionals else None
    if last and last.type.shape != "one" and last.name != "from":
        words[-1] += "..."
    if not last or last.type.shape != "many" or last.accepts_word:
        words.append("[PATH]...")
    return " ".join(words)


def _make_option(parameter: EditParameter) -> click.Option:
    """A positional parameter is also an option, which is hidden from the help."""
    names = [f"--{parameter.name}", *(["--path"] if parameter.name == "paths" else []), parameter.attribute]
    if parameter.type.shape == "flag":
        return click.Option(names, is_flag=True, help=parameter.help)
    is_number = parameter.type in (parameter_types.COUNT, parameter_types.INTEGER)
    return click.Option(
        names,
        multiple=parameter.type.shape != "one",
        metavar=parameter.metavar or ("N" if is_number else "NAME"),
        help=parameter.help,
        hidden=parameter.positional,
    )


def _assign_positionals(
    words: tuple[str, ...], positionals: list[EditParameter], raw_values: dict[str, Any]
) -> tuple[str, ...]:
    """Store `words` in `raw_values` for the parameters that no option has set. Return the rest, which are paths."""
    for parameter in positionals:
        if words and raw_values[parameter.name] in (None, ()):
            word_count = 1
            if parameter.type.shape == "pairs":
                word_count = max(len(list(takewhile(lambda word: "=" in word, words))), 1)
            elif parameter.accepts_word:
                word_count += len(list(takewhile(parameter.accepts_word, words[1:])))
            elif parameter.type.shape == "many" and parameter is positionals[-1]:
                word_count = len(words)
            raw_values[parameter.name] = words[0] if parameter.type.shape == "one" else words[:word_count]
            words = words[word_count:]
    return words


def _parse_argument(parameter: EditParameter, raw_value: Any) -> object:
    if parameter.type is parameter_types.VALUES:
        from tunepatch.yaml_cst.parser import parse_value

        return parse_pairs(raw_value, parse_value)
    if parameter.type is parameter_types.NAMES:
        return split_commas(raw_value)
    return parse_pairs(raw_value) if parameter.type.shape == "pairs" else raw_value


def _run_recipe(
    recipe: Recipe,
    in_place: bool,
    quilt: str | None,
    check: bool,
    show_function: bool,
    header: bool,
    field: tuple[str, ...],
    directory: str | None,
    jobs: int | None,
    **header_values: str | None,
) -> int:
    if in_place + check + (quilt is not None) > 1:
        hint = "choose one (for patches, see refresh --check)"
        raise TunepatchError("--in-place, --quilt and --check are different outputs", hint=hint)
    has_header = bool(header or field or any(header_values.values()))
    if has_header and (in_place or check):
        raise TunepatchError("--in-place and --check write no patch header", hint="omit the header's options")
    recipe = recipe._replace(patch=_merge_header_options(recipe.patch, header_values, field))
    with open_source_tree(directory, jobs) as source_tree:
        if quilt is not None:
            from tunepatch.patches.quilt import write_patch

            plan = write_patch(recipe, source_tree, quilt, show_function)
        elif in_place:
            plan = _write_in_place(recipe, source_tree)
        else:
            plan = make_plan(recipe, source_tree, allow_already_applied=check)
            if plan.paths and not check:
                _print_patch(recipe, plan, show_function, has_header)
    output.print_notes(plan.notes)
    if not plan.paths:
        output.print_message("nothing to change" if quilt is None else "nothing to change, so no patch was written")
    else:
        verb = f"{quilt} changes" if quilt else "changed" if in_place else "would change"
        output.print_message(f"{verb} {plan.summary()}")
    return int(check and bool(plan.paths))


def _print_patch(recipe: Recipe, plan: Plan, show_function: bool, has_header: bool) -> None:
    with hide_progress_on_terminal():
        if has_header:
            from tunepatch.patches.generated import render_mail_patch

            for text in render_mail_patch(recipe, plan, show_function):
                output.write_diff(text)
        else:
            for file_diff in iter_file_diffs(plan.changes, show_function):
                output.write_diff(file_diff.text)
                del file_diff  # free it before the next one is computed


def _write_in_place(recipe: Recipe, source_tree: DirectoryTree) -> Plan:
    from tunepatch.core.transaction import commit_changes, lock_and_recover_directory

    with lock_and_recover_directory(source_tree):
        plan = make_plan(recipe, source_tree)
        commit_changes(plan.changes)
    return plan


def _merge_header_options(info: PatchInfo, values: dict[str, str | None], field_options: tuple[str, ...]) -> PatchInfo:
    new_fields = [validate_field(name, value) for name, _, value in (text.partition("=") for text in field_options)]
    kept_fields = [(name, value) for name, value in info.fields if name not in dict(new_fields)]
    return info.merge_values(**values)._replace(fields=(*kept_fields, *new_fields))
