/* Lane maps on simulated topologies, which hwloc makes from a description. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/generator.h"
#include "rig.h"

static sleet *open_on(const char *topology, const char *options)
{
    setenv("HWLOC_SYNTHETIC", topology, 1);
    return rig_open("machine=1 registry=none" STEPPED "%s", options);
}

static void check_map(sleet *gen, int lanes)
{
    sleet_description about = rig_describe(gen);
    assert_int_equal(about.lanes, lanes);
    assert_null(sleet_lane_at(gen, (size_t)lanes));
    assert_true(about.assured_per_second >= (lanes <= 192 ? 16000 : 2000));
    assert_true(about.spares >= 1 && (about.lanes + 1 + about.spares) * about.block == 4096);

    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < lanes; i++) {
        const sleet_lane *lane = sleet_lane_at(gen, (size_t)i);
        const sleet_lane_state *state = sleet_lane_of(&gen->minter.lanes, (uint32_t)lane->cpu);
        assert_int_equal(state->sub_id, i);
        assert_int_equal((uintptr_t)state % 128, 0);
        for (const sleet_lane *other = lane - i; other < lane; other++)
            if (other->numa_node != lane->numa_node)
                assert_true((uintptr_t)sleet_lane_of(&gen->minter.lanes, (uint32_t)other->cpu) /
                                page !=
                            (uintptr_t)state / page);
    }
    int64_t first = rig_next(gen);
    assert_true(rig_next(gen) > first);
}

RIG_TEST(every_count_from_1_to_1024)
{
    for (int cpus = 1; cpus <= 1024; cpus += cpus < 70 ? 1 : 53) {
        char topology[32];
        snprintf(topology, sizeof topology, "core:%d pu:1", cpus);
        sleet *gen = open_on(topology, "");
        check_map(gen, cpus);
        sleet_close(gen);
    }
}

RIG_TEST(threads_cores_and_nodes)
{
    static const int shapes[][3] = {{1, 1, 2}, {2, 16, 2}, {2, 48, 2}, {4, 48, 2}, {8, 32, 4}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        int nodes = shapes[i][0], cores = shapes[i][1], threads = shapes[i][2];
        char topology[64];
        snprintf(topology, sizeof topology, "package:%d numa:1 core:%d pu:%d", nodes, cores,
                 threads);
        sleet *gen = open_on(topology, "");
        check_map(gen, nodes * cores * threads);
        for (int sub_id = 0; sub_id < nodes * cores * threads; sub_id++) {
            assert_int_equal(sleet_lane_at(gen, (size_t)sub_id)->core, sub_id / threads);
            assert_int_equal(sleet_lane_at(gen, (size_t)sub_id)->numa_node,
                             sub_id / threads / cores);
        }
        sleet_close(gen);
    }
}

static void check_cpus(const char *topology, const char *options, const int *cpus, int count)
{
    sleet *gen = open_on(topology, options);
    check_map(gen, count);
    for (int i = 0; i < count; i++)
        assert_int_equal(sleet_lane_at(gen, (size_t)i)->cpu, cpus[i]);
    sleet_close(gen);
}

RIG_TEST(js53_mints_on_more_cpus_than_it_has_ids_in_a_tick)
{
    sleet *gen = open_on("core:192 pu:1", "layout=js53");
    int64_t first = rig_next(gen);
    assert_in_range(rig_next(gen), first + 1, (INT64_C(1) << 53) - 1);
    sleet_close(gen);
}

RIG_TEST(siblings_get_neighbouring_sub_ids)
{
    check_cpus("package:2 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)", "",
               (int[]){0, 4, 1, 5, 2, 6, 3, 7}, 8);
    check_cpus("package:2 numa:1 core:2 pu:1(indexes=0,2,1,3)", "", (int[]){0, 2, 1, 3}, 4);
}

RIG_TEST(cpu_numbers_may_have_holes)
{
    check_cpus("core:4 pu:1(indexes=2,9,37,700)", "", (int[]){2, 9, 37, 700}, 4);
    check_cpus("core:1 pu:1(indexes=37)", "", (int[]){37}, 1);
    check_cpus("core:64 pu:1", "cpus=37,010,2-3", (int[]){2, 3, 10, 37}, 4);

    sleet *gen = open_on("core:2 pu:1(indexes=2,9)", "");
    for (uint32_t cpu = 0; cpu < 10; cpu++)
        assert_int_equal(sleet_lane_of(&gen->minter.lanes, cpu)->line.word == SLEET_WORD_NO_LANE,
                         cpu != 2 && cpu != 9);
    sleet_close(gen);
}
