"""A capture whose critical path can be read off its times."""
US = 1000
SCALE = "void lib::scale<float>(float *, int)"


def write_chain(export, origin=0, unit=US, pid=100):
    """Of 1000 units, 400 load data, 20 launch, 480 run a kernel and 100 save."""
    def at(start, end):
        return origin + start * unit, origin + end * unit

    thread = {"pid": pid, "tid": pid}
    export.range(*at(0, 400), "load data", **thread)
    launches = [export.call(*at(start, start + 5), **thread) for start in (400, 405)]
    export.kernel(*at(415, 500), "beside", stream=8, correlation=launches[0], pid=pid)
    export.kernel(*at(420, 900), SCALE, correlation=launches[1], pid=pid)
    export.call(*at(410, 900), "cudaDeviceSynchronize", **thread)
    export.range(*at(900, 1000), "save", **thread)
