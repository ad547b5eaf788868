import click


@click.command("diagnose")
def command() -> None:
    pass
