"""Taking runs away, as sheets, tables, figures and bundles."""

from functools import partial

from flask import Response

from hebblab import drawing
from hebblab.errors import BadInput
from hebblab.store import groups
from hebblab.store.filters import Filters
from hebblab.studies.exports import FILES, Exporting, exported

from ..auth import guarded_routes, me
from ..lab import lab
from ..overlaying import selected
from ..streaming import heavy_response

routes = guarded_routes("exports")


class ExportingSome(Filters, Exporting):
    pass


@routes.get("/export/<file>")
@routes.input(ExportingSome, location="query", arg_name="asked")
@routes.output({}, content_type="*/*")
def export(file: str, asked: ExportingSome) -> Response:
    """Download the runs that pass the filters.

    The file is `runs.csv`, `curves.csv`, `marks.csv` (for a `group`), `table.md`, `table.tex`,
    `bundle.zip`, or the figure `curves` or `scores` as `.svg`, `.png`, `.pdf` or `.json`.
    """
    here, user, people = lab(), me(), []
    if file == "marks.csv":
        if not asked.group:
            raise BadInput("group", "is required for marks.csv. Name a group that you lead.")
        people = groups.led_members(here.db, user, groups.get(here.db, user, asked.group))
    render = partial(here.pool.call, user.id, drawing.rendered)
    response = heavy_response(lambda: exported(file, selected(asked), asked, people, render))
    response.mimetype = FILES[file]
    response.headers["Content-Disposition"] = f'attachment; filename="{file}"'
    return response
