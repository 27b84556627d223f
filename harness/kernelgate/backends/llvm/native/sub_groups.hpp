// What the dialect's sub-groups, work-group functions and C11 atomics need from the scheduler.
#pragma once

namespace kg::platform {

#pragma GCC visibility push(hidden)
[[gnu::const]] unsigned sub_group_size();
// Waits until all work-items of the sub-group are at this call. Each brings up to 128 bytes of its
// private memory. `fences` has OpenCL's flags.
void meet_sub_group(const char *function, const void *data, unsigned size, unsigned fences);
// The same for those that are level with this one, which the result has a bit for.
unsigned long meet_active_items(const void *data, unsigned size);
// What a lane brought. It is good until this work-item next waits.
[[gnu::const]] const void *parcel(unsigned lane);
// One for each work-item of the group.
extern unsigned long group_slots[];
// Only the race check has a use for it. `spaces` has OpenCL's flags.
void ordered_fence(unsigned spaces, bool acquires, bool releases, bool device_wide);
#pragma GCC visibility pop

}  // namespace kg::platform
