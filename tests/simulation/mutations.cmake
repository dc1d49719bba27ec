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

# ---- Faults that are planted in a copy of one of the library's files -------------------------------
#
# sleet_add_mutation(<name> <file> <text> <replacement> <failure> [<source>...])
#
# <file> is a path below core/, and has <text> once. The test simulation_catches_<name> passes if a
# seed fails with a message that matches the regular expression <failure>. For a header, name the
# sources to compile with the copy. The linker takes all others from simulated_core.
function(sleet_add_mutation name file text replacement failure)
    set(test simulation_catches_${name})
    set(core ${PROJECT_SOURCE_DIR}/core)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/mutations/${name})
    set(original "")
    if(EXISTS ${core}/${file})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${core}/${file})
        file(READ ${core}/${file} original)
    endif()
    string(FIND "${original}" "${text}" first)
    string(FIND "${original}" "${text}" last REVERSE)
    if(first EQUAL -1 OR NOT first EQUAL last)
        # A test fails, not the build: an edit to the library should still compile.
        add_test(NAME ${test} COMMAND ${CMAKE_COMMAND} -E echo
                 "core/${file} must have this mutation's text once: update ${CMAKE_CURRENT_LIST_FILE}")
        set_tests_properties(${test} PROPERTIES WILL_FAIL ON)
        return()
    endif()
    string(REPLACE "${text}" "${replacement}" mutated "${original}")
    file(WRITE ${folder}/draft "${mutated}")
    configure_file(${folder}/draft ${folder}/${file} COPYONLY) # keeps its time if it is the same

    list(TRANSFORM ARGN PREPEND ${core}/ OUTPUT_VARIABLE sources)
    add_executable(mutant_${name} ${folder}/${file} ${sources})
    set_target_properties(mutant_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_include_directories(mutant_${name} BEFORE PRIVATE ${folder} ${folder}/include)
    target_compile_options(mutant_${name} PRIVATE -w)
    target_link_libraries(mutant_${name} PRIVATE simulator simulated_core)
    add_test(NAME ${test} COMMAND mutant_${name} --seeds 3000) # it stops at the first failure
    set_tests_properties(${test} PROPERTIES PASS_REGULAR_EXPRESSION "FAILED: (${failure})" TIMEOUT 600)
endfunction()

# ---- Streams and sleet_shutdown -------------------------------------------------------------------

sleet_add_mutation(stream_on_lanes lanes/advance.c
    "!shared && !run->stream &&"
    "!shared &&"
    "stream order")

sleet_add_mutation(shared_word_enters_ticks segment/scales.c
    "slot == SLEET_NO_SLOT ? 0 : sleet_scale_limit(&lanes->geometry, &snapshot.fence, slot)"
    "sleet_scale_limit(&lanes->geometry, &snapshot.fence, slot == SLEET_NO_SLOT ? 0 : slot)"
    "duplicate")

sleet_add_mutation(stream_scale_below_floor segment/scales.c
    "!sleet_is_above_floor(lanes, &snapshot.fence, sleet_arch_load(&stream->word))"
    "false"
    "fence: a tick scale")

sleet_add_mutation(stream_below_after mint/streams.c
    "minter->options->share ? minter->options->after : SLEET_UNSET"
    "SLEET_UNSET"
    "option after")

sleet_add_mutation(stream_past_limit include/sleet_inline.h
    "tick > last_tick || !word"
    "!last_tick || !word"
    "fence: .* (past the durable mark|lies in none)"
    mint/streams.c)

sleet_add_mutation(streams_not_renewed segment/scales.c
    "lanes->stream_count || sleet_arch_load(&lanes->streams->scale.shape)"
    "false"
    "stream: a quiet one")

sleet_add_mutation(close_forgets_streams lanes/lanes.c
    "highest = sleet_larger(highest, id_in(sleet_arch_load(&state_at(lanes, i)->word)));"
    "if (i > lanes->stream_count) highest = sleet_larger(highest, id_in(state_at(lanes, i)->word));"
    "fence: the mark .* fell")

sleet_add_mutation(seal_on_rseq_lanes lanes/lanes.c
    "(lanes->commit == SLEET_BY_RSEQ ? lanes->cpu_limit : 0)"
    "0"
    "rseq: ")

sleet_add_mutation(shutdown_without_seal mint/shutdown.c
    "sleet_lanes_seal(&minter->lanes)"
    "sleet_lanes_last_id(&minter->lanes)"
    "shutdown|fence")

sleet_add_mutation(shutdown_lowers_over_rseq mint/shutdown.c
    "lanes_used && minter->lanes.commit == SLEET_BY_RSEQ"
    "false"
    "fence")

sleet_add_mutation(shutdown_keeps_view api/lifecycle.c
    "sleet_segment_blank_view(&gen->segment);"
    ""
    "shutdown: .* still gives")
