"""Handing jobs to workers that last for the whole run."""

import multiprocessing
from collections.abc import Generator, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import cast

from kernelgate.device.process import describe_exit
from kernelgate.errors import ToolchainError
from kernelgate.mutation.mutants import Fate, Judgement, Mutant
from kernelgate.mutation.worker import Job, serve
from kernelgate.run.plan import Plan

#: For a worker to tear down its session's fixtures.
_GRACE_SECONDS = 5.0


def judge_all(plan: Plan, jobs: Iterator[Job], workers: int) -> Generator[tuple[Mutant, Judgement]]:
    """A job is taken only when a worker is free, so it can depend on all judgements so far."""
    context = multiprocessing.get_context("spawn")
    processes: dict[Connection, BaseProcess] = {}
    #: None while a worker starts.
    busy: dict[Connection, Job | None] = {}

    def start() -> None:
        ours, theirs = context.Pipe()
        process = context.Process(target=serve, args=(plan, theirs))
        process.start()
        theirs.close()
        processes[ours], busy[ours] = process, None

    try:
        for _ in range(workers):
            start()
        while busy:
            connection = cast(Connection, wait(list(busy))[0])
            job = busy[connection]
            try:
                judgement = connection.recv()
            except (EOFError, ConnectionError):
                processes[connection].join()
                death = describe_exit(processes[connection].exitcode or 0)
                if not job:
                    raise ToolchainError(f"a worker {death} while it listed the tests") from None
                del busy[connection]
                yield job.mutant, Judgement(Fate.ERROR, f"the worker {death}")
                start()
                continue
            if job:
                yield job.mutant, judgement
            if job := next(jobs, None):
                busy[connection] = job
                with suppress(ConnectionError):  # `recv` tells of its death.
                    connection.send(job)
            else:
                del busy[connection]
                connection.close()
    finally:
        for connection, process in processes.items():
            connection.close()
            process.join(0 if connection in busy else _GRACE_SECONDS)
            process.kill()  # Its device processes end with it.
            process.join()
