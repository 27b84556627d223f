"""After clFinish, every command of the queue is complete (OpenCL 1.2, 5.13).

Rusticl 22.3 marks the last event first, so the others may still be running, or queued.
"""

import pyopencl as cl

ROUNDS, COMPLETE = 2000, cl.command_execution_status.COMPLETE

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
early = 0
for _ in range(ROUNDS):
    events = [cl.enqueue_fill_buffer(queue, buffer, bytes(4), 0, 4) for _ in range(6)]
    queue.finish()
    early += any(event.command_execution_status != COMPLETE for event in events)
print(f"rounds with an incomplete event after clFinish: expected 0, got {early} of {ROUNDS}")
