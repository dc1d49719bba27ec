/* The tests that every registry across a network must pass. Each runs on the cluster that has been
 * started, and returns how many failed. */
#ifndef TEST_SUITES_H
#define TEST_SUITES_H

/* Of the store. Shared claims leave leases behind, so they come last. */
int run_contract(void);
int run_lossy(void);
int run_shared_claims(void);

/* Of whole generators. */
int run_generators(void);
int run_members(void);

#endif
