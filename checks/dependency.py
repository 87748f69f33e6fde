from collections.abc import Iterator

from ..common.text import Phrase, Text, some
from ..scene.needs import Disk, Kind, Need, Needs
from ..task.model import Entry
from .base.check import Check, Fault, Subject
from .base.crowds import MOST_ROWS_PER_CAUSE, crowd
from .base.inspection import Inspection


def run(inspection: Inspection) -> Iterator[Fault]:
    snapshot, disk = inspection.snapshot, Disk()
    if snapshot.world and (unmet := _unmet(snapshot.world.needs, disk)):
        yield _fault(None, Text("The world {name}", name=snapshot.world.name), unmet, disk)
    alike: dict[tuple[Entry | None, frozenset[str]], dict[int, Needs]] = {}
    for obj, needs in sorted(snapshot.needs_by_object.items()):
        if unmet := _unmet(needs, disk):
            cause = inspection.entry_of(obj), frozenset(need.path for need in unmet)
            alike.setdefault(cause, {})[obj] = unmet
    for group in alike.values():
        if len(group) > MOST_ROWS_PER_CAUSE:
            yield _fault(*crowd(inspection, group), frozenset().union(*group.values()), disk)
        else:
            for obj, unmet in group.items():
                yield _fault(obj, inspection.names[obj], unmet, disk)


def _unmet(needs: Needs, disk: Disk) -> Needs:
    return frozenset(need for need in needs if need.lost or not disk.has(need))


def _fault(on: Subject | None, name: Phrase | str, unmet: Needs, disk: Disk) -> Fault:
    ordered = sorted(unmet, key=lambda need: (need.kind.value, need.written, need.lost))
    gone = list({need.path: need for need in ordered if not disk.has(need)}.values())
    advice = None
    if len(gone) == 1:
        text = Text("{name} needs {file}, which is missing", name=name, file=_called(gone[0]))
    elif gone:
        files = some([need.name for need in gone])
        text = Text("{name} needs {n} missing files: {files}", name=name, n=len(gone), files=files)
    else:
        text = Text(
            "{name} needs {data}, which Blender could not load from {libraries}",
            name=name,
            data=some(sorted({need.lost for need in ordered})),
            libraries=some(sorted({need.name for need in ordered})),
        )
        advice = Text(
            "Reload the library in the Outliner's Blender File view. If the data was renamed or "
            "deleted there, link it again."
        )
    if gone and gone[0].kind == Kind.LIBRARY:
        advice = Text(
            "Put the library back and reopen this file, or right-click it in the Outliner's "
            "Blender File view and choose Relocate."
        )
    elif gone and gone[0].kind == Kind.BAKE:
        advice = Text("Put the folder back, or delete the bake and bake it again.")
    paths = list(dict.fromkeys(need.written for need in ordered))
    return Fault(on, text, expected=paths, cause=ordered[0].kind.name.lower(), advice=advice)


def _called(need: Need) -> Phrase:
    match need.kind:
        case Kind.LIBRARY:
            return Text("the library {file}", file=need.name)
        case Kind.IMAGE:
            return Text("the image {file}", file=need.name)
        case Kind.FONT:
            return Text("the font {file}", file=need.name)
        case Kind.CACHE | Kind.POINT_CACHE:
            return Text("the cache {file}", file=need.name)
        case Kind.BAKE:
            return Text("the baked simulation in {folder}", folder=need.name)
    return Text("the file {file}", file=need.name)


CHECK = Check(
    id="dependency",
    title="Missing File",
    failure_type="missing_dependency",
    severity="error",
    finds=Text(
        "A library, image, UDIM tile, font, cache, baked cloth or fluid, IES file or OSL script "
        "that a rendered object or the world needs is gone. More than ten objects that lack the "
        "same files share one finding, unless the task lists them apart. Ocean and geometry-node "
        "bakes are not checked."
    ),
    why=Text("Missing images render pink, and missing libraries and caches render nothing."),
    fix=Text("Use File > External Data > Find Missing Files, or put the file back."),
    run=run,
)
