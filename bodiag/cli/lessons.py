import click


@click.command("lessons")
def command() -> None:
    pass
