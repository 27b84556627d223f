// Tells whether a program looks at the error that a call returns, by reading its x86-64 code.
//
// It follows the value from eax through moves, along every branch. Anything else that reads the
// value uses it: a comparison, a call, a store outside the stack, or taking its address.
#include <cstring>
#include <set>

#include "findings.hpp"

namespace kg {
namespace {

enum : int { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, ELSEWHERE = -1 };
constexpr unsigned ARGUMENTS = 1 << RDI | 1 << RSI | 1 << RDX | 1 << RCX | 1 << R8 | 1 << R9;
constexpr unsigned CLOBBERED = ARGUMENTS | 1 << RAX | 1 << R10 | 1 << R11;
constexpr int MOST_INSTRUCTIONS = 5000, MOST_SLOTS = 4;

// A register, or memory at an offset from one.
struct Operand {
    int base;
    bool in_memory;
    int offset;

    bool operator==(const Operand &other) const {
        return base == other.base && in_memory == other.in_memory && offset == other.offset;
    }
};

// One way through the code, and where the value is on it.
struct Path {
    const uint8_t *code;
    int frame = 0;
    unsigned registers = 1 << RAX;
    Operand slots[MOST_SLOTS] = {};
    int slot_count = 0;

    template <class T> T next() {
        T value;
        memcpy(&value, code, sizeof value);
        code += sizeof value;
        return value;
    }

    bool holds(Operand place) const {
        if (!place.in_memory) return registers >> place.base & 1;
        for (int i = 0; i < slot_count; ++i)
            if (slots[i] == place) return true;
        return false;
    }

    void clear(Operand place) {
        if (!place.in_memory) registers &= ~(1 << place.base);
        for (int i = slot_count; i--;)
            if (slots[i] == place) slots[i] = slots[--slot_count];
    }

    // True if the value goes where it cannot be followed.
    bool move(Operand to, Operand from) {
        const bool moves = holds(from);
        clear(to);
        if (!moves) return false;
        if (!to.in_memory) return registers |= 1 << to.base, false;
        if ((to.base != RSP && to.base != RBP) || slot_count == MOST_SLOTS) return true;
        return slots[slot_count++] = to, false;
    }

    // The two operands of a ModRM byte.
    void operands(int rex, Operand &reg, Operand &rm) {
        const int byte = next<uint8_t>(), mode = byte >> 6;
        reg = {(byte >> 3 & 7) | (rex & 4) << 1};
        int base = byte & 7;
        bool indexed = false;
        if (mode != 3 && base == RSP) {
            const int sib = next<uint8_t>();
            indexed = (sib >> 3 & 7) != RSP || rex & 2;
            base = sib & 7;
        }
        const bool absolute = mode == 0 && base == RBP;
        const int offset = mode == 1 ? next<int8_t>() : mode == 2 || absolute ? next<int32_t>() : 0;
        rm = {absolute || indexed ? ELSEWHERE : base | (rex & 1) << 3, mode != 3, offset};
    }

    // Where the code cannot be followed, a value that it took care to keep counts as used.
    bool was_kept() const { return slot_count || registers & ~(1 << RAX); }
};

bool within(int value, int first, int last) { return value >= first && value <= last; }

// Each instruction that has been read, with a summary of where the value was.
using Seen = std::set<std::pair<const uint8_t *, unsigned>>;

bool is_used(Path path, const Trace &trace, Seen &seen) {
    const Operand rax = {RAX};
    while (path.registers || path.slot_count) {
        if (!seen.insert({path.code, path.registers | path.slot_count << 16}).second) return false;
        if (seen.size() > MOST_INSTRUCTIONS) return path.was_kept();
        int op, rex = 0, word = 4;
        while (op = path.next<uint8_t>(), op == 0x66 || op == 0x2e || op == 0x3e || op == 0x64 ||
                                              op == 0x67 || op == 0xf0 || op == 0xf2 || op == 0xf3)
            if (op == 0x66) word = 2;
        if (within(op, 0x40, 0x4f)) rex = op, op = path.next<uint8_t>();
        if (op == 0x0f) op = 0x100 | path.next<uint8_t>();
        const Operand named = {(op & 7) | (rex & 1) << 3};
        Operand reg, rm;
        const auto decode = [&](int immediate = 0) {
            path.operands(rex, reg, rm);
            path.code += immediate;
        };
        const auto call = [&] {
            const bool passed = path.registers & ARGUMENTS;
            path.registers &= ~CLOBBERED;
            return passed;
        };

        bool used = false;
        if (op == 0x88 || op == 0x89) {  // mov
            decode(), used = path.move(rm, reg);
        } else if (op == 0x8a || op == 0x8b || op == 0x63 || op == 0x1b6 || op == 0x1b7 ||
                   op == 0x1be || op == 0x1bf) {  // mov, with or without extension
            decode(), used = path.move(reg, rm);
        } else if (op == 0x8d || op == 0x12c || op == 0x12d || op == 0x1d7) {  // lea, and from SSE
            decode(), used = op == 0x8d && path.holds(rm), path.clear(reg);
        } else if (op == 0xc6 || op == 0xc7 || within(op, 0x190, 0x19f)) {  // mov a constant, setcc
            decode(op == 0xc6 ? 1 : op == 0xc7 ? word : 0), path.clear(rm);
        } else if (within(op, 0xb0, 0xbf) || within(op, 0x58, 0x5f)) {  // mov a constant, pop
            path.code += op < 0xb0 ? 0 : op < 0xb8 ? 1 : rex & 8 ? 8 : word;
            path.clear(named);
        } else if ((op < 0x40 && op % 8 < 4) || op == 0x84 || op == 0x85 || op == 0x1af ||
                   within(op, 0x140, 0x14f)) {  // Arithmetic, cmp, test and cmov
            decode();
            if (within(op, 0x28, 0x33) && reg == rm) path.clear(reg);  // It makes a zero.
            used = path.holds(reg) || path.holds(rm);
        } else if ((op < 0x40 && op % 8 < 6) || op == 0xa8 || op == 0xa9) {  // The same, on eax
            path.code += op % 2 ? word : 1, used = path.holds(rax);
        } else if (within(op, 0x80, 0x83) || op == 0xc0 || op == 0xc1) {  // With a constant
            decode(op == 0x81 ? word : 1), used = path.holds(rm);
        } else if (op == 0x69 || op == 0x6b) {  // imul
            decode(op == 0x69 ? word : 1), used = path.holds(rm), path.clear(reg);
        } else if (op == 0xf6 || op == 0xf7 || within(op, 0xd0, 0xd3)) {  // test, division, shifts
            decode(), used = path.holds(rm);
            if (op >= 0xf6 && reg.base % 8 == 0) path.code += op == 0xf6 ? 1 : word;
        } else if (op == 0x68 || op == 0x6a) {  // push a constant
            path.code += op == 0x68 ? word : 1;
        } else if (op == 0xcc || op == 0x10b) {  // A trap, as after a call that does not return.
            return false;
        } else if (within(op, 0x170, 0x173) || op == 0x1c2 || op == 0x1c6) {  // SSE with a constant
            decode(1);
        } else if (op == 0x17e) {  // movd or movq
            decode();
            if (word == 2) path.clear(rm);
        } else if (op == 0xff) {
            decode(), used = path.holds(rm);
            if (reg.base == 2) used |= call();
            if (reg.base == 4) return path.was_kept();  // An indirect jump.
        } else if (op == 0xe8) {
            path.code += 4, used = call();
        } else if (op == 0xe9 || op == 0xeb || within(op, 0x70, 0x7f) || within(op, 0x180, 0x18f)) {
            const int distance = op == 0xe9 || op > 0xff ? path.next<int32_t>() : path.next<int8_t>();
            Path taken = path;
            taken.code += distance;
            if (op == 0xe9 || op == 0xeb) path = taken;
            else used = is_used(taken, trace, seen);
        } else if (op == 0xc3) {  // ret
            const int frame = path.frame + 1;
            if (!path.holds(rax) || frame == trace.count) return false;
            path = {static_cast<const uint8_t *>(trace.returns[frame]), frame};
        } else if (within(op, 0x110, 0x11f) || within(op, 0x128, 0x12f) || within(op, 0x151, 0x16f) ||
                   op == 0x17f || within(op, 0x1d1, 0x1fe)) {  // SSE, and long no-ops
            decode(), used = (op == 0x12a || op == 0x16e) && path.holds(rm);
        } else if (op != 0x90 && op != 0x98 && op != 0x99 && op != 0xc9 && !within(op, 0x50, 0x57)) {
            return path.was_kept();  // It is none of nop, cdqe, cdq, leave and push either.
        }
        if (used) return true;
    }
    return false;
}

}  // namespace

bool result_is_used(const Trace &trace) {
    Seen seen;
    return trace.count && is_used({static_cast<const uint8_t *>(trace.returns[0])}, trace, seen);
}

}  // namespace kg
