/* The tests that every registry must pass. Each runs on the cluster that has been started, and
 * returns how many failed. */
#ifndef TEST_SUITES_H
#define TEST_SUITES_H

/* Of any store, the directory too. */
int run_contract(void);
int run_shared_claims(void);

/* Of a store on a server. */
int run_lossy(void);

/* Of whole generators on a server. */
int run_generators(void);
int run_members(void);

#endif
