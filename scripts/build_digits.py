"""Train every configuration of the digits grid and rewrite the table that ships with bodiag (a few minutes)."""

import csv
from time import process_time

from joblib import Parallel, delayed
from rich.progress import track

from bodiag.problems.classifiers import classifier_space
from bodiag.problems.digits import TABLE, TEST_ROWS, VALIDATION_ROWS, digits_split
from bodiag.problems.lookup import cell
from bodiag.space import Config, Space, all_values


def grid(space: Space) -> list[Config]:
    """Every configuration of a `space` with no continuous parameter."""
    configs: list[Config] = [{}]
    for p in space:
        configs = [
            longer
            for config in configs
            for longer in ([config | {p.name: v} for v in all_values(p)] if p in space.active(config) else [config])
        ]
    return configs


def train(config: Config) -> dict[str, object]:
    split = digits_split()
    started = process_time()
    validation, test = split.errors(config)
    return {name: cell(value) for name, value in config.items()} | {
        "validation_errors": round(validation * VALIDATION_ROWS),
        "test_errors": round(test * TEST_ROWS),
        "seconds": f"{process_time() - started:.2g}",
    }


def main() -> None:
    space = classifier_space(grid=True)
    configs = grid(space)
    trained = Parallel(n_jobs=-1, return_as="generator")(map(delayed(train), configs))
    rows = list(track(trained, "Training", total=len(configs)))
    with TABLE.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(
            file, [*space.names, "validation_errors", "test_errors", "seconds"], lineterminator="\n"
        )
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
