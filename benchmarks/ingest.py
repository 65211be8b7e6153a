"""Ingesting real captures: copies found, distinct takes kept apart, partners recognised, and the speed."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from kinetiq_backend.generator.skeleton import FPS
from kinetiq_backend.ingest.building import Outcome, ingest
from kinetiq_backend.ingest.deduplicate import Fingerprints, sketches_of
from kinetiq_backend.ingest.manifest import FileMetadata
from kinetiq_backend.ingest.scan import Verdict
from kinetiq_backend.training.data.corpus import Entry, by_file, read_clips, read_index, read_recorded

from kinetiq_blender.formats.export_options import ExportOptions
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.resample import resample

from .judging import SHARED, require_shared
from .table import at_least, at_most, print_table, report

CORPUS = SHARED / "corpus"
TAKES, PAIRS = 30, 20
COPIES = {
    "GLB at 24 fps": lambda clip, path: write_motion(path.with_suffix(".glb"), resample(clip, 24)),
    "BVH stamped 60 fps": lambda clip, path: write_motion(path.with_suffix(".bvh"), replace(clip, fps=60)),
    "joint positions at 20 fps": lambda clip, path: write_motion(path.with_suffix(".npy"), clip),
    "GLB on Unreal's rig": lambda clip, path: write_motion(
        path.with_suffix(".glb"), clip, options=ExportOptions(skeleton="ue5")
    ),
}


def recorded(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Clip]]:
    for group in by_file(entries):
        yield from zip(group, read_recorded(CORPUS / group[0].file, group), strict=True)


def ingested(folder: Path, corpus: Path) -> Outcome:
    return ingest(folder, corpus, (), FileMetadata())


def taken_for_others(entries: Sequence[Entry]) -> list[tuple[str, str]]:
    known, pairs = Fingerprints[str](), []
    for entry, clip in read_clips(CORPUS, entries):
        sketches = sketches_of(clip)
        pairs += [(entry.id, other) for other in known.like(sketches)[:1]]
        known.add(entry.id, sketches[0])
    return pairs


def main() -> int:
    require_shared()
    sound, random = [entry for entry in read_index(CORPUS) if not entry.flags - {"sampled_at_12fps"}], Random(0)
    by_id = {entry.id: entry for entry in sound}
    leaders = [each for each in sound if each.partners and each.id < each.partners[0] and each.partners[0] in by_id]
    pairs = [each for leader in random.sample(leaders, PAIRS) for each in (leader, by_id[leader.partners[0]])]
    takes = list(recorded(random.sample([entry for entry in sound if not entry.partners], TAKES)))
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, corpus = Path(scratch, "takes"), Path(scratch, "corpus")
        for entry, clip in [*takes, *recorded(pairs)]:
            write_motion(folder / f"{entry.id}.bvh", clip)
        clock = time.process_time()
        first = ingested(folder, corpus)
        pace = sum(row["frames"] for row in first.corpus.rows) / FPS / (time.process_time() - clock)
        paired = {Path(each.name).stem for each in first.accepted if each.rows[0]["partners"]}
        results += [
            at_least("seconds of BVH a second of one core", pace, 60),
            at_least(
                f"partners recognised, of {len(pairs)}", len(paired & {each.id for each in pairs}), 0.9 * len(pairs)
            ),
            at_most("others taken for partners", len(paired - {each.id for each in pairs}), 0),
        ]
        for number, (kind, write) in enumerate(COPIES.items()):
            for entry, clip in takes:
                write(clip, Path(scratch, str(number), entry.id))
            skipped = ingested(Path(scratch, str(number)), corpus).skipped
            found = sum(each.verdict is Verdict.DUPLICATE for each in skipped)
            results.append(at_least(f"copies found, of {TAKES}: {kind}", found, 0.9 * TAKES))
    captures = [entry for entry in sound if entry.source in ("cmu", "accad")]
    mistaken = taken_for_others(captures)
    print_table("Captures taken for one another", ("capture", "taken for"), mistaken)
    results.append(at_most(f"captures taken for another, of {len(captures)}", len(mistaken), len(captures) // 100))
    return report("Ingesting", results)


if __name__ == "__main__":
    raise SystemExit(main())
