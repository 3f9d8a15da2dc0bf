"""The time of each stage of an OFDM step, beside the least that its arithmetic could take.

    python benchmarks/stages.py

The limit is the stage's vector operations at this core's measured rate of fused multiply-adds.
"""

import math

import gymnasium as gym
import numba
import numpy as np
from timing import median_s

import isac_gym
from isac_gym.numerics.lanes import lane_index, lane_sum, multiply_add, pair
from isac_gym.numerics.random import fill_gaussian
from isac_gym.phy import channel, link, transmitter
from isac_gym.phy.radar import sensing
from isac_gym.phy.receiver import demapper, equalizer, timing
from isac_gym.phy.transceiver import build_transceiver
from isac_gym.scene import ABSENT
from isac_gym.simulation.runs import build_cell

Z = isac_gym.Scenario(1 / 3, 1 / 3, 1 / 3, 15, 55e-9, 1400, 22e6, 35)
KEY, REPEATS = np.uint64(1), 50


@numba.njit
def multiply_adds(count, scale):
    """Twelve independent chains, each a complex multiply-add of four operations."""
    a = pair(lane_index(), scale)
    b, c, d, e, f = a + 1.0, a + 2.0, a + 3.0, a + 4.0, a + 5.0
    x = a * scale
    for _ in range(count):
        a, b, c = multiply_add(a, x, x), multiply_add(b, x, x), multiply_add(c, x, x)
        d, e, f = multiply_add(d, x, x), multiply_add(e, x, x), multiply_add(f, x, x)
    return lane_sum(a + b + c + d + e + f)


def call_s(stage, *arguments, restore=()):
    """One call's time, without Python's. Stacks in `restore` are put back before each call."""
    targets = (np.zeros((1, 1, 32), np.float32), *restore)
    saved = tuple(stack.copy() for stack in targets)

    @numba.njit
    def repeat(calling, targets, saved, *arguments):
        for _ in range(REPEATS):
            for index in range(len(targets)):
                target, source = targets[index].reshape(-1), saved[index].reshape(-1)
                for position in range(len(target)):
                    target[position] = source[position]
            if calling:
                stage(*arguments)

    spans = [
        median_s(lambda on=on: repeat(on, targets, saved, *arguments), budget_s=0.1)
        for on in (False, True)
    ]
    repeat(True, targets, saved, *arguments)
    return (spans[1] - spans[0]) / REPEATS


@numba.njit
def equalise(receiver, buffers):
    matched, strength = buffers.work[:1], buffers.work[1:2]
    equalizer.match(buffers.response[0], buffers.bins[0], buffers.noise[0], matched[0], strength[0])
    equalizer.despread(receiver.despreader, matched, strength, buffers.values, buffers.bins)


def fft_operations(size):
    return 3.5 * size * math.log2(size)  # 28 for each radix-4 butterfly


def link_stages(plan, scene):
    """(seconds, operations) of each stage, summed over the cell's links."""
    sender, receiver = plan.transmitter, plan.receiver
    size, bins = sender.samples, receiver.occupied
    buffers, rays = link.new_buffers(sender, receiver), np.empty(26, channel.RAY)
    totals, signals = {}, {}
    # The links of one modulation and path count cost nearly the same, so one stands for them all.
    kinds = {}
    for user in np.flatnonzero(scene.snr[0]):
        snr, paths = scene.snr[0, user], scene.paths[0, 0, user]
        bits = transmitter.bits_for_snr.py_func(sender, snr)
        kinds.setdefault((bits, (paths["power"] > 0).sum()), []).append((snr, paths))
    acquire = numba.njit(lambda *arguments: timing.acquire(*arguments))

    def add(name, count, seconds, operations):
        totals[name] = totals.get(name, 0) + count * np.array([seconds, operations])

    for (bits, paths_used), users in kinds.items():
        (snr, paths), count = users[0], len(users)
        if bits not in signals:
            signals[bits] = transmitter.transmit(sender, bits, KEY, 32, 0)
            operations = transmitter.PHASES * (fft_operations(size) + 8 * bins)
            add(
                "Transmit frames",
                1,
                call_s(transmitter.transmit, sender, bits, KEY, 32, 0),
                operations,
            )
        signal, known = signals[bits], acquire(sender, paths, Z.bandwidth_hz, rays)
        used = rays[: known.rays]
        add("Noise", count, call_s(fill_gaussian, buffers.samples, KEY, 1 / snr), 115 * size)
        seconds = call_s(
            channel.propagate, signal, used, 144.0, buffers.samples, size, restore=[buffers.samples]
        )
        add("Channel", count, seconds, 8 * size * paths_used)
        add("Receive FFT", count, call_s(link._to_bins, sender, buffers), fft_operations(size))
        seconds = call_s(link._learn_channel, sender, receiver, used, known, snr, buffers)
        modes = np.diff(receiver.priors.first_mode)[
            np.searchsorted(receiver.priors.windows, known.longest_delay / 32)
        ]
        add("Channel estimate", count, seconds, 8 * bins * modes)
        add(
            "Equaliser",
            count,
            call_s(equalise, receiver, buffers, restore=[buffers.bins]),
            22 * bins,
        )
        seconds = call_s(
            demapper.demap,
            sender,
            bits,
            signal.levels,
            buffers.values,
            buffers.bins,
            restore=[buffers.values, buffers.bins],
        )
        add("Errors and rate", count, seconds, bins * (60 + 26 * 2 ** (bits // 2)))
    return totals


def radar_stage(plan, scene):
    arguments = (plan.transmitter, plan.radar, plan.coverage, scene.scenarios[0], scene.snr[0])
    seen = sensing.dwell(*arguments, scene.reflectors[0, 0], KEY)
    seconds = call_s(sensing.dwell, *arguments, scene.reflectors[0, 0], KEY)
    seconds += call_s(sensing.sensing_metrics, plan.radar, plan.coverage, seen, Z.bandwidth_hz)
    size, (kinds, groups, range_bins, _) = plan.transmitter.samples, seen.scan.maps.shape
    echoes, rows = (seen.reflectors["kind"] != ABSENT).sum(), size + range_bins
    per_frame = (transmitter.PHASES + 2) * (fft_operations(size) + 8 * size) + (
        8 * echoes + 115
    ) * rows
    per_frame += (2 * kinds + 1) * fft_operations(2 * size) + 64 * kinds * groups * range_bins
    return seconds, plan.radar.frames * per_frame


def main():
    operation_s = median_s(lambda: multiply_adds(10**5, 1e-3)) / (24 * 10**5)
    config, env = isac_gym.Config(), gym.make("ISACWaveform-v0")
    plan, cells = (
        build_transceiver("ofdm", config),
        build_cell(Z, int(isac_gym.simulation.episode_seeds(0, 1)[0]), config),
    )
    stages = link_stages(plan, cells.scene) | {"Radar and PAPR": radar_stage(plan, cells.scene)}
    stages["Moving the cell"] = median_s(cells.advance), 0
    step_s = median_s(lambda: env.step(0), lambda: env.reset(seed=0, options={"scenario": Z}))
    stages["Python, scoring and the rest"] = step_s - sum(s for s, _ in stages.values()), 0
    stages["Whole step"] = step_s, sum(operations for _, operations in stages.values())
    print(f"One 16-lane multiply-add takes {operation_s * 1e9:.3f} ns.\n")
    print("| Stage | Time, us | Limit, us |\n|---|---|---|")
    for name, (seconds, operations) in stages.items():
        limit = f"{operations * operation_s * 1e6:.0f}" if operations else ""
        print(f"| {name} | {seconds * 1e6:.0f} | {limit} |")


if __name__ == "__main__":
    main()
