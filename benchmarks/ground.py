"""What ground costs in training, and what training on it gains.

python benchmarks/ground.py [--rig mascot] [--clip swagger] [--ground uneven,sloped]
                            [--minutes 10] [--filmstrip docs/images/ground.png]
"""

import argparse
import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from gaitwright import api
from gaitwright.core.ground import ground_kinds
from gaitwright.core.rig import Rig
from gaitwright.learn.intent import on_ground
from gaitwright.learn.recipe import Recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rig", default="mascot")
    parser.add_argument("--clip", default="swagger")
    parser.add_argument("--ground", default="uneven,sloped")
    parser.add_argument("--minutes", type=float, default=10.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--filmstrip", type=Path, help="write the manual's picture here")
    options = parser.parse_args()
    rig, kinds = Rig.load(options.rig), ground_kinds(options.ground)
    motions = [api.reference(options.clip, rig)]

    with tempfile.TemporaryDirectory() as scratch:
        for name, ground in (("level", ()), (options.ground, kinds)):
            folder, recipe = Path(scratch, name), on_ground(Recipe(), ground)
            outcome = api.train(
                motions, rig, folder, minutes=options.minutes, seed=options.seed, recipe=recipe
            )
            print(
                f"trained on {name}: {outcome.seconds:.0f} s, {outcome.samples:,} samples, "
                f"{outcome.samples_per_second:,.0f} a second. {outcome.verdict}"
            )
            for figure, finding in api.evaluate(folder, kinds)["figures"].items():
                if figure.startswith("survival") or not finding["ok"]:
                    print(f"  {figure}: {finding['value']} {finding['unit']}")
        if options.filmstrip:
            strips = [
                api.rollout_filmstrip(folder, api.rollout(folder, None, 5, kind), kind)
                for kind in ("uneven", "sloped")
            ]
            sheet = np.concatenate([Image.open(io.BytesIO(strip)) for strip in strips])
            Image.fromarray(sheet).save(options.filmstrip, optimize=True)


if __name__ == "__main__":
    main()
