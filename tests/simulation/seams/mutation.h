/* Included before all else: makes SLEET_MUTATED(name) true under `--mutation name`. */
#ifndef SIMULATION_MUTATION_H
#define SIMULATION_MUTATION_H

extern const char *chosen_mutation;

/* The linker gathers the names, so that main.c can refuse one that no longer exists. */
#define SLEET_MUTATED(name)                                                                 \
    __extension__({                                                                         \
        static const char *const point __attribute__((section("mutations"), used)) = #name; \
        chosen_mutation &&__builtin_strcmp(chosen_mutation, point) == 0;                    \
    })

#endif
