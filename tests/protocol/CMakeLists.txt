# ThreadSanitizer has nothing to see in one real thread, and cannot follow its coroutines.
if(SLEET_SANITIZE MATCHES thread)
    return()
endif()

set(core ${PROJECT_SOURCE_DIR}/core)
add_executable(protocol-simulation main.c hosts.c server.c ../simulation/chance.c
    ${core}/registry/protocol.c ${core}/registry/remote.c ${core}/base/error.c)
target_include_directories(protocol-simulation PRIVATE .. ${core} ${core}/include)
target_compile_options(protocol-simulation PRIVATE
    -include ${PROJECT_SOURCE_DIR}/tests/simulation/seams/mutation.h)
target_link_options(protocol-simulation PRIVATE LINKER:--wrap=clock_gettime LINKER:--wrap=getrandom)
if(SLEET_SANITIZE OR CMAKE_CROSSCOMPILING) # more would only take longer
    add_test(NAME protocol_simulation COMMAND protocol-simulation 1 100)
    return()
endif()
add_test(NAME protocol_simulation COMMAND protocol-simulation 1 1000)

# Each test passes if, with SLEET_MUTATED(<name>) on, a seed fails for this reason.
function(sleet_protocol_catches name failure)
    add_test(NAME protocol_catches_${name} COMMAND protocol-simulation 1 20000 ${name})
    set_tests_properties(protocol_catches_${name} PROPERTIES
        PASS_REGULAR_EXPRESSION "FAILED: (${failure})")
endfunction()

sleet_protocol_catches(no_doubt_after_failover "duplicate|stopped")
sleet_protocol_catches(no_doubt_when_empty "duplicate|stopped")
sleet_protocol_catches(doubt_dated_at_creation "duplicate|stopped")
sleet_protocol_catches(short_doubt "duplicate|stopped")
sleet_protocol_catches(doubt_never_dated_again "recovery")
sleet_protocol_catches(no_floor_after_doubt "duplicate")
sleet_protocol_catches(claims_in_doubt "stopped")
sleet_protocol_catches(restores_after_lease "duplicate|stopped")
sleet_protocol_catches(never_restores "stopped")
sleet_protocol_catches(trusts_old_generation "duplicate|stopped")
sleet_protocol_catches(unheard_is_done "duplicate|stopped|history")
sleet_protocol_catches(member_lowers_mark "duplicate")
