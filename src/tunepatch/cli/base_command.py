"""The click classes behind every command: an example in each help text, and subcommands that load on demand."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from tunepatch.errors import TunepatchError, format_suggestion


class Command(click.Command):
    def __init__(self, *args: Any, example: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.example = example

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except BrokenPipeError:  # while printing help, for which click would exit with status 1
            ctx.exit()

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write(f"  {ctx.command_path} {self.example}".rstrip() + "\n")


class Group(Command, click.Group):
    """`lazy_commands` maps a subcommand's name to its `module:attribute` in cli/commands and its summary."""

    command_class = Command

    def __init__(self, *args: Any, lazy_commands: Mapping[str, tuple[str, str]] = {}, **kwargs: Any) -> None:
        super().__init__(*args, no_args_is_help=False, **kwargs)
        self.lazy_commands = lazy_commands

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.lazy_commands, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.lazy_commands:
            return self.commands.get(cmd_name)
        module_name, _, attribute = self.lazy_commands[cmd_name][0].partition(":")
        command: click.Command = getattr(import_module(f"tunepatch.cli.commands.{module_name}"), attribute)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not args[0].startswith("-") and not ctx.resilient_parsing:
            suggestion = format_suggestion(args[0], names, f"see {ctx.command_path} --help")
            raise TunepatchError(f"unknown command '{args[0]}'{suggestion}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, self.get_summary(ctx, name)) for name in self.list_commands(ctx)])

    def get_summary(self, ctx: click.Context, name: str) -> str:
        if name in self.lazy_commands:
            return self.lazy_commands[name][1]
        return command.get_short_help_str(200) if (command := self.get_command(ctx, name)) else ""
