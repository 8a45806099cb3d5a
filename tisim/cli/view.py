"""Look at a trajectory or a structure, in a window or as a picture.

With --out no window opens: a .png gets one frame, and a .gif or a folder all of them from --frame on.
"""

import argparse
from pathlib import Path

import tisim as ts
from tisim import checks
from tisim.cli import inputs
from tisim.cli.device_options import add_device_options, start_backend


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "trajectory", type=Path, metavar="TRAJECTORY", help="or a structure, in any format that is read"
    )
    inputs.add_reading_options(parser)
    parser.add_argument("--like", type=Path, metavar="FILE", help="a structure of the same atoms, for a DCD or a dump")
    parser.add_argument("--frame", type=int, default=0, metavar="N", help="the first to show; -1 is the last")
    parser.add_argument("--every", type=int, metavar="N", help="play every Nth frame")
    parser.add_argument("--color", choices=("species", "spin", "speed", "structure", "defect"))
    parser.add_argument("--cut", choices=("x", "y", "z"), help="hide the half beyond a plane with this normal")
    parser.add_argument("--defects", action="store_true", help="hide the atoms of the perfect crystal")
    parser.add_argument("--reference", type=Path, metavar="FILE", help="whose first frame is that crystal")
    parser.add_argument("--out", type=Path, metavar="PATH", help="a .png, a .gif, or a folder for numbered PNGs")
    parser.add_argument("--overwrite", action="store_true", help="replace what --out names")
    add_device_options(parser)


def main(options: argparse.Namespace) -> None:
    if options.overwrite and options.out is None:
        raise ts.InputError("--overwrite is for --out")
    start_backend(options)
    viewer = ts.Viewer(
        options.trajectory,
        frame=options.frame,
        every=None if options.every is None else checks.integer("--every", options.every, at_least=1),
        color=options.color,
        cut=options.cut,
        defects=options.defects,
        reference=options.reference and ts.read(options.reference, 0, species=options.species),
        title=options.trajectory.name,
        reading=inputs.reading_of(options) | {"like": options.like and ts.read(options.like)},
    )
    if options.out is None:
        viewer.show()
        return
    save = viewer.save if options.out.suffix and not options.out.is_dir() else viewer.save_frames
    save(options.out, overwrite=options.overwrite)
    print(f"wrote {options.out}")
