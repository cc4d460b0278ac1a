"""The commands that make and convert datasets."""

import click

from distql.cli import options
from distql.cli.text import printable
from distql.formatting import counted


@click.command()
@click.argument("source", metavar="DIR|CONFIG")
@click.option("--out", required=True, metavar="DIR", help="A new folder or URI.")
@click.option("--steps", metavar="N", help="How many steps, all workers together.")
@click.option("--episodes", metavar="N", help="How many episodes, instead of steps.")
@click.option("--epsilon", metavar="E", help="The share of random actions. Default: 0.")
@click.option("--seed", metavar="S", help="Default: the run's own. None repeats its training.")
@click.option("--workers", metavar="W", help="Default: 1.")
@click.option("--snapshot", metavar="K", help="Use the K-th policy from along the way.")
@click.option("--format", metavar="arrow|parquet", help="Of the shards. Default: arrow.")
@options.address
@options.no_ray
def collect(source: str, out: str, address: str | None, no_ray: bool, **given: str | None) -> None:
    """Record a dataset from a run's saved policy; given a config, from a random one."""
    from distql.config.datasets import CollectSettings
    from distql.config.validation import validate
    from distql.config.yaml_files import Document
    from distql.errors import ConfigError

    if (given["steps"] is None) == (given["episodes"] is None):
        raise click.UsageError("give either --steps or --episodes")
    # As in a config, so that 1e6 and 1_000_000 are counts.
    values = {k: Document(text, f"--{k}").data for k, text in given.items() if text is not None}
    try:
        settings = validate(CollectSettings, values)
    except ConfigError as error:
        raise ConfigError(error.key and f"--{error.key}", error.problem) from None

    from distql import datasets
    from distql.cli.progress import watched_launch
    from distql.cli.results import print_collection

    with watched_launch(out, address, no_ray) as launch:
        collection = datasets.carry_out(source, settings, launch)
    print_collection(collection)


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--to", required=True, type=click.Choice(["parquet", "minari", "npz"]))
@click.option("--out", required=True, metavar="PATH", help="A new folder; for npz, a new file.")
def export(folder: str, to: str, out: str) -> None:
    """Convert the dataset that a run recorded, or that `collect` did."""
    from distql.exporting import export_dataset
    from distql.storage.folder import Folder
    from distql.storage.trajectories.dataset import Dataset

    dataset = Dataset(Folder(folder))
    export_dataset(dataset, to, out)
    click.echo(printable(f"Wrote {counted(dataset.manifest['rows'], 'row')} to {Folder(out)}"))


COMMANDS = [collect, export]
