"""A command group that has one subcommand for each edit of the family with the group's name."""

import click

from tunepatch.cli.base_command import Group


class EditGroup(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self._list_edit_commands(), *super().list_commands(ctx)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands or cmd_name not in self._list_edit_commands():
            return super().get_command(ctx, cmd_name)
        from tunepatch.cli.commands.edit import make_edit_command

        return make_edit_command(f"{self.name}.{cmd_name}")

    def _list_edit_commands(self) -> list[str]:
        from tunepatch.editing.registry import list_edit_names

        return [name.partition(".")[2] for name in list_edit_names(str(self.name))]
