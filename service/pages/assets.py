"""What browsers need to draw figures. It comes from the lab, so that pages work with no network."""

import gzip
import threading

from apiflask import APIBlueprint
from cachetools import cached
from flask import Response, jsonify, request

from hebblab import drawing

from .. import sandboxed
from ..lab import lab

pages = APIBlueprint("assets", __name__, enable_openapi=False, url_prefix="/assets")


@cached({}, condition=threading.Condition())
def _script() -> bytes:
    return lab().pool.call("", sandboxed.vega_script)


@pages.get("/vega.js")
def vega() -> Response:
    if not request.accept_encodings["gzip"]:
        return Response(gzip.decompress(_script()), mimetype="text/javascript")
    return Response(_script(), mimetype="text/javascript", headers={"Content-Encoding": "gzip"})


@pages.get("/looks.json")
def looks() -> Response:
    return jsonify(light=drawing.config("light"), dark=drawing.config("dark"))


@pages.after_request
def _kept(response: Response) -> Response:
    if response.status_code == 200:
        response.headers.update({"Cache-Control": "max-age=3600", "Vary": "Accept-Encoding"})
        response.add_etag()
        response.make_conditional(request)
    return response
