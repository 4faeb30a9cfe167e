"""Generate documentation: `pages` rewrites the reference in docs/, and `manual` prints the man page."""

import json
import sys
from pathlib import Path

import click

from tunepatch import __version__
from tunepatch.clblast.constraints import CONSTRAINTS
from tunepatch.cli.main import tunepatch
from tunepatch.editing import parameter_types, registry
from tunepatch.editing.edit import Edit
from tunepatch.linting.checker import get_checker_class
from tunepatch.tensile import policy

GENERATED = "<!-- Generated from the code by `make docs`. -->"


def table(headings, rows):
    return [f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows]] + [""]


def format_key_table(keys):
    rows = [
        (f"`{key.name}` (required)" if key.required else f"`{key.name}`", key.type.expected, key.help) for key in keys
    ]
    return table(["Key", "Type", "Meaning"], rows) if keys else []


def render_edits_page():
    common_parameters = Edit.get_parameters()
    lines = ["# Edits", "", GENERATED, ""]
    lines += ["Each edit is an item of a [recipe](recipes.md) and also a command. All edits accept these keys:", ""]
    lines += format_key_table(common_parameters)
    for name in registry.list_edit_names():
        edit = registry.get_edit_class(name)
        lines += [f"## {name}", "", edit.get_description(), ""]
        lines += format_key_table([key for key in edit.get_parameters() if key not in common_parameters])
        lines += [f"`expect` counts {edit.unit}s.", "", "```console"]
        command = "lint --diff" if name == "lint.fix" else name.replace(".", " ")
        lines += [f"$ tunepatch {command} {edit.example}", "```", ""]
    return "\n".join(lines)


def format_rule_table(rules):
    rows = [
        (f"`{rule.name}`", rule.severity, rule.fix_mode or "none", f"{rule.get_summary()} {rule.get_help()}")
        for rule in sorted(rules, key=lambda rule: rule.name)
    ]
    return table(["Rule", "Severity", "Fix", "Meaning"], rows)


def render_rules_page():
    lines = ["# Rules", "", GENERATED, ""]
    lines += ["`lint --fix` makes the default fixes, and a fix on request if `--select` names its rule."]
    lines += ["[Gating CI](ci.md) describes the options.", ""]
    lines += ["## check", "", *format_rule_table(policy.PolicyChecker.rule_classes), "## lint: logic files", ""]
    lines += ["Each rule is reported once in a file, at its first occurrence and with a count.", ""]
    lines += [*format_rule_table(get_checker_class("tensile").rule_classes), "## lint: CLBlast headers", ""]
    lines += [*format_rule_table(get_checker_class("clblast").rule_classes), "## Constraints of CLBlast's kernels", ""]
    lines += ["A constraint applies where a header has its parameters. Unless a header has them, GEMMK is 0 and"]
    lines += ["UNROLL1 is 32. An edit that would break a constraint of an error rule is refused.", ""]
    rows = [
        (kernel, f"`{name}`", "; ".join(f"`{item}`" for item in constraints if item.rule_name == name))
        for kernel, constraints in CONSTRAINTS.items()
        for name in dict.fromkeys(constraint.rule_name for constraint in constraints)
    ]
    return "\n".join(lines + table(["Kernel", "Rule", "Constraints"], rows))


def make_object_schema(properties, required=()):
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def render_schema():
    edits, names_without_required_keys = {}, []
    for name in registry.list_edit_names():
        edit = registry.get_edit_class(name)
        keys = edit.get_parameters()
        required = [key.name for key in keys if key.required]
        properties = {key.name: key.type.schema | {"description": key.help} for key in keys}
        edits[name] = make_object_schema(properties, required) | {"description": edit.get_description()}
        if not required:
            names_without_required_keys.append(name)
            edits[name]["type"] = ["object", "null"]
    item = {
        "anyOf": [
            {"enum": names_without_required_keys},
            make_object_schema(edits) | {"minProperties": 1, "maxProperties": 1},
        ]
    }
    patch = dict.fromkeys(["subject", "author", "date", "description"], parameter_types.TEXT.schema)
    patch["fields"] = {"type": "object", "additionalProperties": parameter_types.NAMES.schema}
    edit_reference = {"$ref": "#/definitions/edit"}
    recipe = make_object_schema(
        {
            "patch": make_object_schema(patch),
            "edits": {"anyOf": [{"type": "array", "items": edit_reference, "minItems": 1}, edit_reference]},
        },
        ["edits"],
    )
    metadata = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A tunepatch recipe"}
    return json.dumps(metadata | recipe | {"definitions": {"edit": item}}, indent=2) + "\n"


def render_pages():
    return {"edits.md": render_edits_page(), "rules.md": render_rules_page(), "recipe.schema.json": render_schema()}


def iter_contexts(context):
    """Yield `context` and the contexts of all its subcommands, recursively."""
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            yield from iter_contexts(click.Context(group.get_command(context, name), context, name))


def escape_roff(text):
    return "\\&" + " ".join(text.replace("\b", "").split()).replace("\\", "\\e").replace("-", "\\-").replace(
        "'", "\\(aq"
    )


def render_man_page():
    lines = [f'.TH TUNEPATCH 1 "" "tunepatch {__version__}"', ".ad l", ".SH NAME"]
    lines += ["tunepatch \\- exact, reviewable edits to Tensile logic and CLBlast tuning data"]
    for context in iter_contexts(click.Context(tunepatch, info_name="tunepatch")):
        command, path = context.command, context.command_path
        lines += [f'.SS "{path}"' if context.parent else ".SH SYNOPSIS"]
        lines += [f".B {path}", escape_roff(" ".join(command.collect_usage_pieces(context)))]
        lines += [] if context.parent else [".SH DESCRIPTION"]
        for paragraph in command.help.split("\n\n"):
            lines += [
                ".PP",
                "\n.br\n".join(map(escape_roff, paragraph.split("\n")[1:]))
                if "\b" in paragraph
                else escape_roff(paragraph),
            ]
        for names, text in filter(None, (parameter.get_help_record(context) for parameter in command.params)):
            lines += [".TP", f"\\fB{escape_roff(names)}\\fR", escape_roff(text)]
        lines += [".PP", escape_roff(f"Example: {path} {command.example}")]
        lines += [] if context.parent else [".SH COMMANDS"]
    lines += [".SH SEE ALSO", "dh_tunepatch(1), quilt(1), and the manual in /usr/share/doc/tunepatch."]
    return "\n".join(lines)


if __name__ == "__main__":
    if sys.argv[1:] == ["manual"]:
        print(render_man_page())
    else:
        for name, text in render_pages().items():
            Path(__file__).with_name(name).write_text(text)
