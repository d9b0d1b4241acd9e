"""Runs one Python library's work for graft-bench: worker.py LIBRARY THREADS

Standard input is a socket. Each message is a 64-bit length and so many bytes; a request is JSON,
followed by a message for each input that it lists.
"""

import importlib
import json
import os
import socket
import sys
import time
from io import BufferedRWPair
from typing import Any

from work import Work


def receive(stream: BufferedRWPair) -> bytes:
    return stream.read(int.from_bytes(stream.read(8), sys.byteorder))


def send(stream: BufferedRWPair, message: bytes) -> None:
    stream.write(len(message).to_bytes(8, sys.byteorder) + message)
    stream.flush()


def seconds_for(work: Work, repeats: int) -> float:
    run = work.run
    start = time.perf_counter()
    for _ in range(repeats):
        run()
    return time.perf_counter() - start


def serve(stream: BufferedRWPair, library: Any) -> None:
    import numpy  # After the thread count is set.

    works: list[Work] = []
    send(stream, b"")
    while message := receive(stream):
        request = json.loads(message)
        if request["do"] == "set_up":
            inputs = [
                numpy.frombuffer(receive(stream), listed["dtype"]).reshape(listed["shape"]).copy()
                for listed in request["inputs"]
            ]
            works.append(library.WORK[request["work"]](request["variant"], inputs))
            send(stream, str(len(works) - 1).encode())
        elif request["do"] == "time":
            send(stream, str(seconds_for(works[request["id"]], request["repeats"])).encode())
        else:
            send(stream, numpy.asarray(works[request["id"]].output(), numpy.float32).tobytes())


def main() -> None:
    library, threads = sys.argv[1:]
    # PyTorch follows the variable, and JAX the affinity.
    os.environ["OMP_NUM_THREADS"] = threads
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(threads)])
    stream = socket.socket(fileno=sys.stdin.fileno()).makefile("rwb")
    serve(stream, importlib.import_module(f"{library}_work"))


if __name__ == "__main__":
    main()
