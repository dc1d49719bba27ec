-- The layouts of a database at version 1.1 after one migration, as pg_dump writes them.
COPY sleet.layouts (since, layout) FROM stdin;
-infinity	layout=time:41,datacenter:5,machine:5,sequence:12 epoch=1288834974657 tick=1ms
2040-01-01 00:00:00+00	layout=time:41,datacenter:5,machine:5,sequence:12 epoch=0 tick=2ms
\.
