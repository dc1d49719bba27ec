# Faults that the simulation must catch. Each lies behind SLEET_MUTATED(<name>) in the library. Its
# test passes if a seed fails with a message that matches the regular expression <failure>.
function(sleet_catch_mutation name failure)
    set(test simulation_catches_${name})
    add_test(NAME ${test} COMMAND sleet-simulation --mutation ${name} --seeds 3000) # or until one fails
    set_tests_properties(${test} PROPERTIES PASS_REGULAR_EXPRESSION "FAILED: (${failure})" TIMEOUT 600)
endfunction()

sleet_catch_mutation(follows_at_once "time: .* ahead of all")
sleet_catch_mutation(never_follows "time: .* behind")
sleet_catch_mutation(late_takeover "refusal: .* gives -5")
sleet_catch_mutation(trusting_locks "claim: .* (after a later one|under another's nonce)")
sleet_catch_mutation(no_neighbours "fence: .* under the mark of a live segment")
sleet_catch_mutation(idle_members_in_the_way "refusal: .* gives -5|recovery")
sleet_catch_mutation(dead_writers_keep_copies "refusal: .* gives -5|recovery|sleet_open gives")

# Lanes and streams
sleet_catch_mutation(stream_on_lanes "stream order|share: a stream")
sleet_catch_mutation(shared_word_enters_ticks "duplicate|share: a late guest")
sleet_catch_mutation(scale_below_floor "fence: a tick scale")
sleet_catch_mutation(stream_below_after "option after")
sleet_catch_mutation(past_limit "fence: .* (past the durable mark|lies in none)")
sleet_catch_mutation(scales_not_renewed "a quiet lane or stream")
sleet_catch_mutation(unchecked_lanes_renewed "time: .* after recovery")
sleet_catch_mutation(given_time_trusted "time: .* ahead")
sleet_catch_mutation(last_id_ignored "thread order")

# Runs
sleet_catch_mutation(run_in_two_steps "duplicate")
sleet_catch_mutation(run_outlasts_tick "time: .* behind|sleet_next_at")
sleet_catch_mutation(greedy_runs "run: ")
sleet_catch_mutation(strict_takes_runs "strict order")

# Closing and shutting down
sleet_catch_mutation(close_forgets_streams "fence: the mark .* fell")
sleet_catch_mutation(lanes_not_sealed "fence")
sleet_catch_mutation(stale_cache "shutdown: .* still gives|option after|duplicate|fence|layout")
sleet_catch_mutation(shared_stream_unchecked "shutdown: .* still gives")
