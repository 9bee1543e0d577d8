"""A client of `nspan view` whose requests and answers are the same for every build.

The numbers of tracks and rows can depend on the timing of threads. So a track goes by its place and
a span by its start and end, and the client translates both ways.
"""
import http.client
import json
import struct
import subprocess
import time
from contextlib import closing
from urllib.parse import urlsplit

from builds import ENVIRONMENT

PROSE_KEYS = {"notes", "title", "caption", "help"}
TRACK_PLACE = ("kind", "pid", "tid", "gpu", "context", "stream", "domain", "style")
ITEM, LEVEL = struct.Struct("=qqIIiBBBx"), struct.Struct("=fff")


def padded(size):
    return size + -size % 8


def plain(value):
    """Drops the words of prose, and turns each table's columns and cells into named ones."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: "prose" if key in PROSE_KEYS else plain(item) for key, item in value.items()}
    if "columns" in value:
        value["columns"] = {column["name"]: column for column in value["columns"]}
        value["rows"] = [dict(zip(value["columns"], row)) for row in value["rows"]]
    if "tables" in value:
        value["tables"] = {table["name"]: table for table in value["tables"]}
    if "facts" in value:
        value["facts"] = dict(value["facts"])
    return value


class Viewer:
    def __init__(self, build, words):
        self.process = subprocess.Popen([build / "nspan", "view", *words, "--no-open"],
                                        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                        stderr=subprocess.DEVNULL, env=ENVIRONMENT)
        self.url = self.status = None
        self.places, self.numbers = {}, {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def wait_until_loaded(self):
        self.url = urlsplit(self.process.stdout.readline().decode().strip())
        if self.url.hostname != "127.0.0.1":
            raise OSError(f"{self.process.args[0]} printed no address on 127.0.0.1")
        deadline = time.monotonic() + 60
        while not (self.status and self.status["layout"]):
            if time.monotonic() > deadline:
                raise OSError(f"{self.process.args[0]} did not finish loading")
            self.status = json.loads(self.send("api/status", {})[1])
        for index, file in enumerate(self.status["layout"]["files"]):
            for track in file["tracks"]:
                # The release misplaces synchronisations; their process and context tell them apart.
                place = " ".join(str(track[key]) for key in TRACK_PLACE
                                 if (track["kind"], key) != ("sync", "gpu"))
                self.places[index, track["track"]] = place
                self.numbers[index, place] = track["track"]
                track["track"] = place
            file["tracks"].sort(key=lambda track: track["track"])

    def send(self, path, request=None):
        with closing(http.client.HTTPConnection(self.url.netloc, timeout=60)) as connection:
            connection.request("GET" if request is None else "POST", self.url.path + path,
                               None if request is None else json.dumps(request))
            response = connection.getresponse()
            return response.status, response.read()

    def with_numbers(self, value):
        if isinstance(value, list):
            return [self.with_numbers(item) for item in value]
        if not isinstance(value, dict):
            return value
        value = {key: self.with_numbers(item) for key, item in value.items()}
        if "track" in value:
            value["track"] = self.numbers.get((value["file"], value["track"]), -1)
        if value.pop("byRow", False):
            span = json.loads(self.send("api/span", value)[1])
            return {key: span[key] for key in ("file", "track", "row")}
        return value

    def with_places(self, value):
        if "row" in value and "track" in value:
            value.update(track=self.places.get((value["file"], value["track"])), row="a number")
        return value

    def picture(self, body, sources):
        length, = struct.unpack_from("=Q", body)
        header, offset, strips = json.loads(body[8:8 + length]), 8 + padded(length), []
        shapes = [shape for source in sources for shape in
                  ([LEVEL] if "series" in source else [ITEM] * source["lanes"])]
        for shape, count in zip(shapes, header["counts"]):
            cells = shape.iter_unpack(body[offset:offset + count * shape.size])
            offset += padded(count * shape.size)
            strips.append([repr(cell) for cell in cells] if shape is LEVEL else [
                {"start": start, "end": end, "count": spans, "paint": paint,
                 "label": header["labels"][label] if label >= 0 else None}
                for start, end, _, spans, label, *paint in cells])
        return {**header, "strips": strips}

    def ask(self, route, request):
        """The status, and the answer unless it is a refusal. "byRow" names a span by its row."""
        if route == "page":
            status, body = self.send("")
            return {"status": status, "is a page": b"<title>" in body}
        if route == "status":
            return plain(self.status)
        status, body = self.send("api/" + route, self.with_numbers(request))
        if status != 200:
            return {"status": status}
        return {"status": status,
                "answer": self.picture(body, request["sources"]) if route == "viewport" else
                plain(json.loads(body, object_hook=self.with_places))}
